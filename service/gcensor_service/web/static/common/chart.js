// A small line chart.

import { h, svg } from "./dom.js";
import { COLOURS } from "./palette.js";

const [WIDTH, HEIGHT] = [560, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [48, WIDTH - 14, 10, HEIGHT - 42];
const MOST_DOTS = 30;

/** Each line has a `name`, `xs` and `ys`, and may have a `caption` for the legend. */
export function lineChart({ title, xLabel, lines, formatX = String, formatY = String, wholeX = false }) {
  const x = axis(lines.flatMap((line) => line.xs), LEFT, RIGHT, wholeX ? 1 : 0);
  const y = axis(lines.flatMap((line) => line.ys), BOTTOM, TOP, 0);
  const drawn = lines.map((line, place) => {
    const colour = COLOURS[place % COLOURS.length];
    const stroke = { stroke: colour, "stroke-dasharray": place < COLOURS.length ? null : "5 4" };
    const points = line.xs.map((at, i) => [x.place(at), y.place(line.ys[i])]);
    const dots = points.map(([cx, cy], i) => {
      const plain = points.length <= MOST_DOTS || i === points.length - 1;
      const told = `${line.name}: ${formatY(line.ys[i])} at ${formatX(line.xs[i])}`;
      return svg("circle", { cx, cy, r: 2.5, fill: colour, opacity: +plain }, svg("title", told));
    });
    const group = svg("g.line", svg("polyline", { points: points.join(" "), ...stroke }), dots);
    const stress = (on) => () => group.classList.toggle("stressed", on);
    const key = svg("svg", { width: 16, height: 8 }, svg("path", { d: "M0 4h16", ...stroke }));
    const hover = { onpointerenter: stress(true), onpointerleave: stress(false) };
    return [group, h("li", hover, key, line.caption ?? line.name)];
  });
  const summary = lines.map((line) => `${line.name} ends at ${formatY(line.ys.at(-1))}`).join("; ");
  return h("div.chart",
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}: ${summary}` },
      y.ticks.map((tick) => [
        svg("path.grid", { d: `M${LEFT} ${y.place(tick)}H${RIGHT}` }),
        svg("text", { x: LEFT - 8, y: y.place(tick) + 4, "text-anchor": "end" }, formatY(tick)),
      ]),
      x.ticks.map((tick) => svg("text.centred", { x: x.place(tick), y: BOTTOM + 18 }, formatX(tick))),
      svg("text.centred", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 4 }, xLabel),
      drawn.map(([group]) => group),
    ),
    h("ul.legend", drawn.map(([, item]) => item)),
  );
}

export const plainNumber = (value) => String(+value.toPrecision(4));
export const plainPercent = (share) => `${plainNumber(100 * share)}%`;

/** About five round ticks that enclose the values. */
function axis(values, from, to, leastStep) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, power * [1, 2, 5, 10].find((times) => power * times >= rough));
  const first = Math.floor(low / step + 1e-9);
  const steps = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return {
    ticks: Array.from({ length: steps + 1 }, (_, i) => (first + i) * step),
    place: (value) => +(from + ((value / step - first) / steps) * (to - from)).toFixed(1),
  };
}
