// The one layout of all three views. The service places the nodes, as it does in saved pictures.

import { call } from "../common/api.js";

export const RADIUS = 150;
const [SMALLEST, LARGEST, MIDDLE] = [3.5, 20, 28]; // diameters
const MOST_NAMES = 22; // on one ring

/** `nodes` have an `id` and a `distance`, the first being the middle. `order` sorts siblings. */
export async function ringLayout(nodes, edges, order, signal) {
  const places = new Map(nodes.map((node) => [node.id, { ...node, size: MIDDLE }]));
  for (const edge of edges) {
    const far = places.get(edge.source);
    if (far.distance > places.get(edge.target).distance) far.via ??= edge;
  }
  const [middle, ...others] = places.values();
  const tree = [middle, ...others.sort((a, b) => a.distance - b.distance || order(a, b))];
  const parents = others.map(({ via }) => tree.indexOf(places.get(via.target))).join();
  const answer = await call("layout", { query: { parents }, signal });
  answer.places.forEach(([x, y], i) => Object.assign(tree[i], { x: RADIUS * x, y: RADIUS * y, angle: Math.atan2(y, x) }));

  for (const [distance, ring] of Map.groupBy(others, (place) => place.distance)) {
    const toNearest = (a) => Math.min(...ring.filter((b) => b !== a).map((b) => Math.hypot(a.x - b.x, a.y - b.y)));
    const gap = Math.min(...ring.map(toNearest));
    const size = Math.max(SMALLEST, Math.min(LARGEST / Math.sqrt(distance), 0.85 * gap));
    for (const place of ring) Object.assign(place, { size, named: ring.length <= MOST_NAMES && gap > 22 });
  }
  return { places, radii: answer.rings.map((radius) => RADIUS * radius) };
}
