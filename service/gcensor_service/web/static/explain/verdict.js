// The answer in sentences.

import { h } from "../common/dom.js";
import { badge } from "../common/parts.js";
import { chance, count, signed } from "../common/words.js";
import { className, shortName } from "./marks.js";

const PARTS = { train: "A training node", val: "A validation node", test: "A test node" };

export function verdict({ node, split, nodes, prediction, features_only }, palette) {
  const { label, probabilities } = prediction;
  const [known, alone] = [nodes[0].label, features_only.prediction];
  return [
    h("h1", "Node ", h("bdi", node), " is predicted ", className(label, palette), " ", h("span.muted", chance(probabilities[label]))),
    h("p.muted",
      known !== null && [known === label ? badge("Correct", "succeeded") : badge("Misclassified", "failed"), " "],
      PARTS[split] ?? "A node",
      known === null ? " without a label. " : [", labelled ", shortName(known, palette), ". "],
      "Without any edge, the model says ", shortName(alone.label, palette), ` (${chance(alone.probabilities[alone.label])}).`,
    ),
  ];
}

/** How removing `removed` edges changed the prediction. */
export function whatIf(before, after, removed, palette) {
  const [was, is] = [before.probabilities[before.label], after.probabilities[before.label]];
  const points = signed(100 * (is - was), 1);
  return h("span",
    h("strong", `Without ${count(removed, "edge")}, `, after.label === before.label
      ? "the answer holds. "
      : ["the answer changes to ", shortName(after.label, palette), ". "]),
    shortName(before.label, palette), ` goes from ${chance(was)} to ${chance(is)} (${points} points). Nothing stored has changed.`,
  );
}
