// What the pictures' colours and lines mean.

import { h, svg } from "../common/dom.js";
import { className, swatch } from "./marks.js";

const GREY = "#66727f";

/** Only the classes that are drawn, since a dataset may have hundreds. */
export function legend(places, classes, palette, edges) {
  const scored = edges[0]?.probability !== null;
  const drawn = new Set([...places.values()].map((place) => place.class));
  const line = (attributes) => svg("svg", { width: 22, height: 8, "aria-hidden": "true" },
    svg("path", { d: "M0 4h22", ...attributes }),
  );
  const hollow = [...places.values()].some((place) => place.hollow);
  return [
    h("ul.legend", { "aria-label": "Classes" },
      h("li.muted", "Class"),
      classes.filter((name) => drawn.has(name)).map((name) => h("li", className(name, palette))),
      hollow && h("li", swatch({ colour: GREY, hollow }), "Hollow: no label, so as predicted"),
    ),
    h("ul.legend", { "aria-label": "Edges" },
      h("li", line({ stroke: "#3e4d5e", "stroke-width": 3.5 }), "Positive"),
      h("li", line({ stroke: "#8793a1", "stroke-width": 1.5, "stroke-dasharray": "4 3" }), "Negative"),
      edges[0]?.direction && h("li", line({ d: "M0 4h21m-5-3.5 5 3.5-5 3.5", stroke: GREY, "stroke-width": 1.5, fill: "none" }), "Direction"),
      h("li.muted", scored ? "Thicker is more probable" : "Thicker has more effect"),
    ),
  ];
}
