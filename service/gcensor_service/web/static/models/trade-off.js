// Precision against recall, as a curve to pick a point from. A slider does the same by keyboard.

import { h, svg } from "../common/dom.js";
import { percent } from "../common/words.js";
import { thresholdText } from "./naming.js";

const [WIDTH, HEIGHT] = [560, 330];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, WIDTH - 14, 12, HEIGHT - 46];
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const across = (recall) => LEFT + recall * (RIGHT - LEFT);
const up = (precision) => BOTTOM - precision * (BOTTOM - TOP);
const placeOf = ({ recall, precision }) => [across(recall), up(precision)];

/** `pick(point)` is called with the user's choice, and `mark(point)` shows one, or with nothing none. */
export function tradeOffChart({ points, nodes, positives, threshold }, pick) {
  const [guides, dot] = [svg("path.guides"), svg("circle.picked", { r: 7 })];
  const marker = svg("g", guides, dot);
  const own = threshold !== null && points.findLast((point) => point.threshold >= threshold);
  const line = points.map(placeOf).join(" ");
  const picture = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Precision against recall, for each threshold" },
    TICKS.map((tick) => [
      svg("path.grid", { d: `M${LEFT} ${up(tick)}H${RIGHT}` }),
      svg("text", { x: LEFT - 8, y: up(tick) + 4, "text-anchor": "end" }, percent(tick)),
      svg("text.centred", { x: across(tick), y: BOTTOM + 20 }, percent(tick)),
    ]),
    svg("text.centred", { x: across(0.5), y: HEIGHT - 4 }, "Recall"),
    svg("text.centred", { transform: `translate(8 ${up(0.5)}) rotate(-90)` }, "Precision"),
    svg("polygon.under", { points: `${across(points[0].recall)},${BOTTOM} ${line} ${across(points.at(-1).recall)},${BOTTOM}` }),
    svg("path.chance", { d: `M${LEFT} ${up(positives / nodes)}H${RIGHT}` }),
    svg("polyline.curve", { points: line }),
    own && svg("circle.own", { cx: across(own.recall), cy: up(own.precision), r: 11 }),
    marker,
  );

  function pickNearest(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    const distances = points.map(placeOf).map(([cx, cy]) => Math.hypot(cx - x, cy - y));
    pick(points[distances.indexOf(Math.min(...distances))]);
  }
  picture.addEventListener("pointerdown", (event) => event.button === 0 && picture.setPointerCapture(event.pointerId));
  // Not on pressing, as a finger that only scrolls the page must pick nothing.
  for (const type of ["pointermove", "pointerup"]) {
    picture.addEventListener(type, (event) => {
      const scrolls = type === "pointermove" && event.pointerType === "touch" && Math.abs(event.movementY) >= Math.abs(event.movementX);
      if (picture.hasPointerCapture(event.pointerId) && !scrolls) pickNearest(event);
    });
  }

  const slider = h("input", { type: "range", min: 0, max: points.length - 1, "aria-label": "Point on the curve", oninput: () => pick(points[slider.value]) });
  const key = (shape, text) => h("li", svg("svg", { width: 18, height: 14 }, shape), text);
  return {
    element: h("div.chart.trade-off", picture,
      h("div.slider.hint", "Flag fewer", slider, "Flag more"),
      h("ul.legend",
        key(svg("circle.picked", { cx: 9, cy: 7, r: 6 }), "Your choice"),
        own && key(svg("circle.own", { cx: 9, cy: 7, r: 5.5 }), "This version's cut"),
        key(svg("path.chance", { d: "M0 7h18" }), "Flagging at random"),
      ),
    ),
    mark(point) {
      marker.setAttribute("visibility", point ? "visible" : "hidden");
      if (!point) return;
      const [x, y] = placeOf(point);
      guides.setAttribute("d", `M${LEFT} ${y}H${x}V${BOTTOM}`);
      dot.setAttribute("transform", `translate(${x} ${y})`);
      slider.value = points.indexOf(point);
      slider.ariaValueText = `From ${thresholdText(point.threshold)}: precision ${percent(point.precision, 1)}, recall ${percent(point.recall, 1)}`;
    },
  };
}
