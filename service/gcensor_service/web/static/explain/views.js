// Divides edges into the two views as the service does, so that the slider need not wait for it.

/** For each edge's key: the edge, its `view`, and whether that view is `connected` to the node. */
export function divide({ node, edges }, threshold) {
  const sideOf = (edge) => {
    if (edge.probability === null) return edge.view;
    return edge.probability >= threshold ? "positive" : "negative";
  };
  const divided = new Map();
  for (const [view, members] of Map.groupBy(edges, sideOf)) {
    const reached = reach(node, members);
    for (const edge of members) divided.set(edge.key, { ...edge, view, connected: reached.has(edge.target) });
  }
  return divided;
}

function reach(node, edges) {
  const neighbours = new Map();
  const add = (from, to) => (neighbours.get(from) ?? neighbours.set(from, []).get(from)).push(to);
  for (const { source, target } of edges) {
    add(source, target);
    add(target, source);
  }
  const reached = new Set([node]);
  for (const id of reached) for (const next of neighbours.get(id) ?? []) reached.add(next);
  return reached;
}
