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
  answer.edges.push(...answer.left_out);
  for (const edge of answer.edges) edge.key = keyOf(edge.source, edge.target);
  const byKey = new Map(answer.edges.map((edge) => [edge.key, edge]));
  answer.edgeOf = ([source, target]) => byKey.get(keyOf(source, target)) ?? { source, target };
  return answer;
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
