// Classes and predictions, in text with their colours.

import { h, svg } from "../common/dom.js";
import { chance, signed } from "../common/words.js";

const OUTLINES = {
  ellipse: "M1.5 7a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0",
  rectangle: "M2 2h10v10H2z",
  diamond: "M7 1l6 6-6 6-6-6z",
  triangle: "M7 1.5l6 11H1z",
  hexagon: "M4 1.5h6L13 7l-3 5.5H4L1 7z",
  star: "M7 1l1.8 4 4.2.4-3.2 2.9 1 4.2L7 10.3l-3.8 2.2 1-4.2L1 5.4 5.2 5z",
};

export function swatch({ colour, shape = "ellipse", hollow = false }) {
  const paint = { fill: hollow ? "#fff" : colour, stroke: colour, "stroke-width": hollow ? 2.2 : 1 };
  return svg("svg.swatch", { viewBox: "0 0 14 14", "aria-hidden": "true" }, svg("path", { d: OUTLINES[shape], ...paint }));
}

export const shortName = (name, palette) => h("bdi", { title: name }, palette(name).short);
export const className = (name, palette) => h("span.class", swatch(palette(name)), shortName(name, palette));
export const labelAndChance = ({ label, probabilities }, palette) => [shortName(label, palette), ` (${chance(probabilities[label])})`];
export const effectText = ({ effect, effect_exact: exact }, digits) => (exact ? "" : "≈ ") + signed(effect, digits);

/** A bar from the middle: to the right in a class's `colour` if it speaks for it, or else to the left in grey. */
export function pull(amount, largest, colour) {
  const half = largest && (50 * Math.abs(amount)) / largest;
  const style = { width: `${half}%`, marginLeft: `${amount < 0 ? 50 - half : 50}%`, background: amount > 0 ? colour : "" };
  return h("span.pull", { "aria-hidden": "true" }, h("span", { style }));
}

/** The predicted class, a bar of all, and the `served` class or else the likeliest of the others. */
export function predictionBlock({ label, probabilities }, served, palette) {
  const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  const [other] = label === served ? (ranked.find(([name]) => name !== label) ?? []) : [served];
  const parts = ranked.filter(([, share]) => share >= 0.002).sort((a, b) => palette(a[0]).place - palette(b[0]).place);
  return [
    h("div.said", className(label, palette), h("strong", chance(probabilities[label]))),
    h("div.shares", parts.map(([name, share]) =>
      h("span", { title: `${name}: ${chance(share)}`, style: { flexGrow: 100 * share, background: palette(name).colour } }),
    )),
    other != null && h("p.hint.clipped",
      label === served ? (probabilities[other] > probabilities[label] ? "More probable, but not chosen: " : "Next: ") : h("strong.changed", "Another answer. "),
      shortName(other, palette), label === served ? ", " : " gets ", chance(probabilities[other]),
    ),
  ];
}
