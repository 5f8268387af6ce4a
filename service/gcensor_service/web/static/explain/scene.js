// From an explanation to what is drawn: the chosen edges, and each node's place and look.

import { paletteOf } from "../common/palette.js";
import { ringLayout } from "./layout.js";
import { predictedClasses } from "./questions.js";
import { chooseEdges } from "./selection.js";

export async function makeScene(answer, budget, signal) {
  const palette = paletteOf(answer.classes);
  const edges = chooseEdges(answer, budget);
  const ends = new Set([answer.node, ...edges.map((edge) => edge.source)]);
  const drawn = answer.nodes.filter((node) => ends.has(node.id));
  const unlabelled = drawn.slice(1).filter((node) => node.label === null).map((node) => node.id);
  const predicted = new Map(await predictedClasses(answer.model, unlabelled, signal));
  predicted.set(answer.node, answer.prediction.label);

  const described = (node) => {
    const name = node.label ?? predicted.get(node.id);
    return name == null ? null : { ...node, ...palette(name), class: name, hollow: node.label === null };
  };
  const looks = new Map(answer.nodes.map((node) => [node.id, described(node)]));
  const weight = ({ via }) => via.probability ?? via.effect;
  const order = (a, b) => a.place - b.place || weight(b) - weight(a);
  const layout = await ringLayout(drawn.map((node) => looks.get(node.id)), edges, order, signal);
  return { palette, edges, layout, looks, keys: new Set(edges.map((edge) => edge.key)) };
}
