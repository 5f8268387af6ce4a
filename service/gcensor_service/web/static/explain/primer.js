// What the three views mean, for someone who has not seen them yet.

import { h, svg } from "../common/dom.js";
import { COLOURS } from "../common/palette.js";
import { card } from "../common/parts.js";

const NEIGHBOURS = [[44, 8, true], [78, 30, true], [68, 70, true], [22, 72, false], [9, 32, false]];
const VIEWS = [
  ["Ego-graph", () => true, "The node and every edge that can carry a message to it. The model gives each edge a probability of being causal."],
  ["Positive view", (causal) => causal, "The edges at or above a threshold. In a good explanation, these alone give the same answer."],
  ["Negative view", (causal) => !causal, "The other edges. If the answer weakens or changes here, the positive ones were needed."],
];

export function primer() {
  return card("How to read an explanation", null,
    h("div.primer", VIEWS.map(([title, holds, meaning]) => h("div", sketch(holds), h("div", h("h3", title), h("p.hint", meaning))))),
  );
}

function sketch(holds) {
  return svg("svg", { viewBox: "0 0 88 80", "aria-hidden": "true" },
    NEIGHBOURS.map(([x, y, causal]) => svg("g", { opacity: holds(causal) ? 1 : 0.12 },
      svg("path", { d: `M44 42L${x} ${y}`, stroke: "#465566", "stroke-width": causal ? 2.5 : 1, "stroke-dasharray": causal ? null : "3 2" }),
      svg("circle", { cx: x, cy: y, r: 6, fill: COLOURS[causal ? 0 : 1] }),
    )),
    svg("circle", { cx: 44, cy: 42, r: 9, fill: COLOURS[0] }),
  );
}
