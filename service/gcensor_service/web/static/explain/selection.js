// Which edges of a large ego-graph are drawn.

const MOST_STRONGEST = 10; // edges that are drawn for their effect, wherever they are
const OWN_SHARE = 0.5; // of the budget, for the node's own edges
const DOUBTED_SHARE = 0.25; // of those, for the least probable, which the negative view needs
const SIDEWAYS_SHARE = 0.25; // of a hop's edges, for those within one ring, which clutter it

export const strongest = (edges, most) => edges.toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect)).slice(0, most);

/**
 * First the few with the largest effects, with their paths to the node. Then, hop by hop, those with
 * the largest effect whose nearer end is drawn already. The threshold changes nothing here.
 */
export function chooseEdges({ node, nodes, edges }, budget) {
  const distance = new Map(nodes.map(({ id, distance }) => [id, distance]));
  const ranked = strongest(edges);
  const hops = Map.groupBy(ranked, (edge) => edge.hop);
  const chosen = withPaths(ranked, distance, budget);
  const reached = new Set([node, ...[...chosen].map((edge) => edge.source)]);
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
    const room = hop === 1 ? budget * OWN_SHARE - [...chosen].filter((edge) => edge.hop === 1).length : (budget - chosen.size) / (last - hop + 1);
    const before = chosen.size;
    take(hops.get(hop) ?? [], Math.floor(room * SIDEWAYS_SHARE), (edge) => !outward(edge) && joined(edge));
    take(hops.get(hop) ?? [], Math.ceil(room) - (chosen.size - before), outward);
  }
  for (let hop = 1; hop <= last; hop++) take(hops.get(hop) ?? [], budget, joined); // any room left
  return edges.filter((edge) => chosen.has(edge));
}

/** The first of the `ranked` edges, each with the strongest path from both of its ends to the node. */
function withPaths(ranked, distance, budget) {
  const inward = Map.groupBy(ranked.filter((edge) => distance.get(edge.source) === edge.hop), (edge) => edge.source);
  const path = (id) => {
    if (distance.get(id) === 0) return [];
    const step = inward.get(id)?.[0];
    return step ? [step, ...path(step.target)] : [null]; // in a trimmed list, the path may be missing
  };
  let chosen = new Set();
  for (const edge of ranked.slice(0, MOST_STRONGEST)) {
    const grown = new Set([...chosen, edge, ...path(edge.source), ...path(edge.target)]);
    if (!grown.has(null) && grown.size <= budget) chosen = grown;
  }
  return chosen;
}
