// The one layout of all three views: the node in the middle, and a ring for each hop.

export const RADIUS = 150;
const [SMALLEST, LARGEST] = [3.5, 20];
const CHILD_ROOM = 0.55; // an outer ring is longer, so its nodes need less of the angle
const MOST_ROOM = 24; // in children, or one large family would squeeze all the others
const MOST_NAMES = 22; // on one ring

/** `nodes` have an `id` and a `distance`, the first being the middle. `order` sorts siblings. */
export function ringLayout(nodes, edges, order) {
  const places = new Map(nodes.map((node) => [node.id, { ...node, children: [] }]));
  for (const edge of edges) {
    const [far, near] = [places.get(edge.source), places.get(edge.target)];
    if (far.distance > near.distance && !far.via) {
      far.via = edge;
      near.children.push(far);
    }
  }
  const depth = Math.max(...nodes.map((node) => node.distance));
  const radii = Array.from({ length: depth }, (_, i) => RADIUS * ((i + 1) / depth) ** 0.8 * (depth > 1 ? 1 : 0.88));
  const middle = places.get(nodes[0].id);
  weigh(middle);
  spread(middle, -Math.PI / 2, 2 * Math.PI, order);

  for (const [distance, ring] of Map.groupBy(places.values(), (place) => place.distance)) {
    const radius = radii[distance - 1] ?? 0;
    const gap = radius * Math.min(...ring.map((place) => place.span));
    const size = Math.max(SMALLEST, Math.min(LARGEST / Math.sqrt(distance), 0.85 * gap));
    const named = ring.length <= MOST_NAMES && gap > 22;
    for (const place of ring) {
      const [x, y] = [radius * Math.cos(place.angle), radius * Math.sin(place.angle)];
      Object.assign(place, { x, y, size, named });
    }
  }
  Object.assign(middle, { size: 28, named: false });
  return { places, radii };
}

function weigh(place) {
  const below = place.children.reduce((sum, child) => sum + weigh(child), 0);
  return (place.weight = Math.max(1, CHILD_ROOM * Math.min(below, MOST_ROOM)));
}

/** Each node gets a wedge, which its children share. */
function spread(place, start, span, order) {
  Object.assign(place, { angle: start + span / 2, span });
  const total = place.children.reduce((sum, child) => sum + child.weight, 0);
  // Or the few children of a wide wedge would stray far from their parent.
  const used = place.distance ? Math.min(span, 0.3 * total, 2.5) : span;
  let from = start + (span - used) / 2;
  for (const child of place.children.sort(order)) {
    spread(child, from, (used * child.weight) / total, order);
    from += child.span;
  }
}
