// The ego-graph and its two views, side by side. They zoom, pan and highlight as one.

import { fill, h } from "../common/dom.js";
import { count } from "../common/words.js";
import { Drawing } from "./drawing.js";
import { predictionBlock } from "./marks.js";

const VIEWS = [ // what each holds, and what it holds for a model without a scorer
  ["whole", "Ego-graph", "Every edge that can carry a message to the node."],
  ["positive", "Positive view", "Only the edges judged causal. They should suffice.", "Only the edges that support the answer."],
  ["negative", "Negative view", "Only the other edges. They should predict worse.", "Only the other edges."],
];
const HOME = { zoom: 1, x: 0, y: 0 };
const MOST_ZOOM = 12;

export class Panels {
  element = h("div.panels");
  #panels;
  #camera = HOME;

  /** `on` is as for a Drawing, without `move`. */
  constructor(on, signal) {
    this.#panels = VIEWS.map(([view, title, ...meanings]) => {
      const picture = h("div.picture", { role: "img", "aria-label": `${title}. The table below lists its edges.` });
      const [tally, said, bare] = [h("span.hint"), h("div.prediction"), h("p.bare.hint")];
      const meaning = h("p.hint");
      const enlarge = h("button.plain.enlarge", { type: "button", "aria-label": `Enlarge the ${title.toLowerCase()}` }, "Enlarge");
      const section = h(`section.panel.${view}`, { "aria-label": title },
        h("div.row", h("h2", title), tally, enlarge), meaning, h("div.frame", picture, bare), said,
      );
      enlarge.ariaPressed = "false";
      enlarge.addEventListener("click", () => (enlarge.ariaPressed = String(section.classList.toggle("large"))));
      picture.addEventListener("wheel", (event) => this.#pinch(event), { passive: false });
      this.element.append(section);
      const drawing = new Drawing(picture, { ...on, move: (camera) => this.#move(camera) }, signal);
      return { view, drawing, tally, said, bare, meaning, meanings };
    });
  }

  show(layout, edges) {
    for (const { drawing, meaning, meanings } of this.#panels) {
      drawing.show(layout, edges);
      fill(meaning, meanings.at(edges[0]?.probability === null ? -1 : 0));
    }
    this.#move(HOME);
  }

  /** `divided` holds the edges that still count, and `removed` the keys of those taken out. */
  paint(divided, removed, total) {
    const edges = [...divided.values()];
    const largest = edges.reduce((most, edge) => Math.max(most, Math.abs(edge.effect)), 1e-9);
    for (const { view, drawing, tally, bare } of this.#panels) {
      const holds = (edge) => view === "whole" || (edge.view === view && edge.connected);
      drawing.paint((key) => {
        const edge = divided.get(key);
        if (removed.has(key)) return { state: view === "whole" ? "removed" : "absent", weight: 0 };
        if (!edge || !holds(edge)) return { state: "absent", weight: 0 };
        return { state: edge.view, weight: edge.probability ?? Math.abs(edge.effect) / largest };
      });
      const least = edges.length < total ? "at least " : "";
      const held = edges.filter(holds).length;
      fill(tally, view === "whole" ? count(total, "edge") : least + count(held, "edge"));
      bare.hidden = held > 0;
      fill(bare, whyBare(view, edges));
    }
  }

  tell(answer, palette) {
    for (const { view, said } of this.#panels) {
      const { prediction } = answer[`${view}_view`] ?? answer;
      const real = view === "whole" && answer.what_if?.real;
      fill(said, predictionBlock(prediction, (real || answer.prediction).label, palette));
      said.ariaBusy = null;
    }
  }

  /** The views' predictions belong to an earlier threshold, until `tell`. */
  outdate() {
    for (const { said } of this.#panels.slice(1)) said.ariaBusy = "true";
  }

  stress(target) {
    for (const { drawing } of this.#panels) drawing.stress(target);
  }

  zoom(factor) {
    const zoom = Math.min(MOST_ZOOM, this.#camera.zoom * factor);
    this.#move(zoom > 1.001 ? { ...this.#camera, zoom } : HOME);
  }

  #pinch(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100));
  }

  #move(camera) {
    this.#camera = camera;
    for (const { drawing } of this.#panels) drawing.camera = camera;
  }
}

function whyBare(view, edges) {
  if (!edges.length) return "No edge carries a message to the node.";
  const other = view === "positive" ? "negative" : "positive";
  return `All of the node's own edges are in the ${other} view. This is the answer without them.`;
}
