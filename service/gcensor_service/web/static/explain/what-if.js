// The bar that stays in sight while edges are removed: the edits, and what they change.

import { h } from "../common/dom.js";
import { badge } from "../common/parts.js";
import { chance, count, number, signed } from "../common/words.js";
import { shortName } from "./marks.js";
import { pairText } from "./rows.js";

const MOST_NAMED = 3;

/** `edgeOf(pair)` gives an edge's ends and direction. */
export function whatIfBar({ prediction: after, what_if: { remove_edges: removed, real } }, edgeOf, palette, restore) {
  const [was, is] = [real.probabilities[real.label], after.probabilities[real.label]];
  const named = removed.slice(0, MOST_NAMED).map((pair, i) => [i > 0 && ", ", pairText(edgeOf(pair))]);
  const more = removed.length > MOST_NAMED && ` and ${number(removed.length - MOST_NAMED)} more`;
  return [
    badge("What-if", "supposed"),
    h("p",
      h("strong", `Without ${count(removed.length, "edge")}`), " (", named, more, "), ",
      h("strong", after.label === real.label ? "the answer holds. " : ["the answer changes to ", shortName(after.label, palette), ". "]),
      "The real prediction is ", shortName(real.label, palette),
      `, whose probability would go from ${chance(was)} to ${chance(is)} (${signed(100 * (is - was), 1)} points).`,
    ),
    h("button.small", { type: "button", "data-key": "restore", onclick: restore }, "Restore all"),
  ];
}
