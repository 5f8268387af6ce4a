// Which edges of a large ego-graph are drawn.

const OWN_SHARE = 0.5; // of the budget, for the node's own edges
const DOUBTED_SHARE = 0.25; // of those, for the least probable, which the negative view needs
const SIDEWAYS_SHARE = 0.25; // of a hop's edges, for those within one ring, which clutter it

/**
 * Hop by hop, those with the largest effect whose nearer end is drawn already. So every drawn edge
 * has a drawn path to the node, and the threshold changes nothing here.
 */
export function chooseEdges({ node, nodes, edges }, budget) {
  const distance = new Map(nodes.map(({ id, distance }) => [id, distance]));
  const hops = Map.groupBy(edges.toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect)), (edge) => edge.hop);
  const chosen = new Set();
  const reached = new Set([node]);
  const take = (candidates, most, allowed) => {
    const limit = Math.min(budget, chosen.size + most);
    for (const edge of candidates) {
      if (chosen.size >= limit) return;
      if (chosen.has(edge) || !reached.has(edge.target) || !allowed(edge)) continue;
      chosen.add(edge);
      reached.add(edge.source);
    }
  };
  const outward = (edge) => distance.get(edge.source) === edge.hop && !reached.has(edge.source);
  const joined = (edge) => outward(edge) || reached.has(edge.source);
  take(edges.toReversed(), Math.floor(budget * OWN_SHARE * DOUBTED_SHARE), (edge) => edge.hop === 1);
  const last = Math.max(0, ...hops.keys());
  for (let hop = 1; hop <= last; hop++) {
    const room = hop === 1 ? budget * OWN_SHARE - chosen.size : (budget - chosen.size) / (last - hop + 1);
    const before = chosen.size;
    take(hops.get(hop) ?? [], Math.floor(room * SIDEWAYS_SHARE), (edge) => !outward(edge) && joined(edge));
    take(hops.get(hop) ?? [], Math.ceil(room) - (chosen.size - before), outward);
  }
  for (let hop = 1; hop <= last; hop++) take(hops.get(hop) ?? [], budget, joined); // any room left
  return edges.filter((edge) => chosen.has(edge));
}
