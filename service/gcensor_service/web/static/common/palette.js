// Okabe and Ito's colours, which people with any common colour blindness can tell apart.

export const COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"];
const SHAPES = ["ellipse", "rectangle", "diamond", "triangle", "hexagon", "star"];

/** From a class to its look. Beyond eight classes the colours repeat, each time in a new shape. */
export function paletteOf(classes) {
  const places = new Map(classes.map((name, place) => [name, place]));
  const shared = sharedPath(classes).length;
  return (name) => {
    const place = places.get(name);
    const shape = SHAPES[Math.floor(place / COLOURS.length) % SHAPES.length];
    return { place, shape, colour: COLOURS[place % COLOURS.length], short: name.slice(shared) };
  };
}

/** The start that all classes have, as in a/b/x and a/b/y. It tells none from another. */
function sharedPath(classes) {
  const parts = classes[0].split("/");
  const paths = parts.slice(1).map((_, i) => `${parts.slice(0, i + 1).join("/")}/`);
  return paths.findLast((path) => classes.every((name) => name.startsWith(path) && name !== path)) ?? "";
}
