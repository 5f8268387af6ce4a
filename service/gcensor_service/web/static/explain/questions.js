// What the explanation asks the service. Ids travel in a body, as a browser would read the id ".."
// in a path as a step up.

import { call, download, request } from "../common/api.js";
import { keyOf } from "./state.js";

const MOST_EDGES = 20_000;
const STRING = /"(?:[^"\\]|\\.)*"/g;
const PROBABILITIES = new RegExp(`"probabilities":\\s*\\{((?:\\s*${STRING.source}:[^,}]+,?)*)\\}`);

export async function explain({ model, node, threshold, removed }, signal, top = MOST_EDGES) {
  const json = { model, node, threshold, top, remove_edges: removed };
  const text = await (await request("explain", { json, signal })).text();
  const answer = JSON.parse(text);
  // From the text, because an object would move classes such as "2" ahead of "-1".
  answer.classes = text.match(PROBABILITIES)[1].match(STRING).map((name) => JSON.parse(name));
  if (top) await restoreLeftOut(answer, signal);
  for (const edge of answer.edges) edge.key = keyOf(edge.source, edge.target);
  const byKey = new Map(answer.edges.map((edge) => [edge.key, edge]));
  answer.edgeOf = ([source, target]) => byKey.get(keyOf(source, target)) ?? { source, target };
  return answer;
}

/** Puts back the trimmed edges with the largest effects. The answer does not describe their ends, so those are looked up. */
async function restoreLeftOut({ model, nodes, edges, left_out: trimmed }, signal) {
  const [listed, distances] = [new Set(nodes.map(({ id }) => id)), new Map()];
  for (const { source, target, hop } of trimmed) {
    for (const [id, distance] of [[source, hop], [target, hop - 1]]) {
      if (!listed.has(id)) distances.set(id, Math.min(distance, distances.get(id) ?? hop));
    }
  }
  const described = async ([id, distance]) => {
    const [found] = (await call("nodes", { query: { model, search: id, limit: 1 }, signal })).nodes;
    return { id, distance, label: found.label };
  };
  nodes.push(...(await Promise.all([...distances].map(described))));
  edges.push(...trimmed);
}

export async function reasonsFor({ model, node }, signal) {
  return (await call("explain", { json: { model, node, top: 0, reasons: true }, signal })).reasons;
}

export async function predictedClasses(model, nodes, signal) {
  if (!nodes.length) return [];
  const { predictions } = await call("predict", { json: { model, nodes }, signal });
  return predictions.map(({ node, label }) => [node, label]);
}

export function save({ model, node, threshold, removed }, format) {
  const json = { model, node, threshold, remove_edges: removed, reasons: format === "html" };
  return download(`${model}-node-${node}${removed.length ? "-what-if" : ""}.${format}`, "explain", { json, query: { format } });
}
