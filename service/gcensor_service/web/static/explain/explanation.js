// One node's explanation: keeps the pictures, the table and the sentences in step with the state.

import { currentRoute, go, remember } from "../common/address.js";
import { latestOnly, pause } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, announce, failure, select, warnings } from "../common/parts.js";
import { number } from "../common/words.js";
import { EdgeTable } from "./edge-table.js";
import { legend } from "./legend.js";
import { Panels } from "./panels.js";
import { explain, save } from "./questions.js";
import { makeScene } from "./scene.js";
import { BUDGETS, addressOf, keyOf, stateOf } from "./state.js";
import { Threshold } from "./threshold.js";
import { Tooltip } from "./tooltip.js";
import { verdict, whatIf } from "./verdict.js";
import { divide } from "./views.js";

const FORMATS = [
  ["svg", "SVG", "A picture"],
  ["html", "HTML", "One self-contained file, to attach to a case"],
  ["graphml", "GraphML", "For Gephi"],
];
const SETTLE_SECONDS = 0.15; // after the slider moves, before the service is asked
const HOW_CHOSEN = "Mostly those with the largest effect, hop by hop. Predictions always use every edge.";
const HOW_TO = "Click an edge to see the prediction without it, or a neighbour to explain that node.";

export class Explanation {
  element = h("div.stack.explanation", { hidden: true });
  #verdict = h("div.verdict", { "aria-live": "polite" });
  #whatIf = h("div.what-if", { "aria-live": "polite" });
  #budget = h("div.row.budget");
  #legend = h("div.legends");
  #notes = h("div");
  #report = h("div");
  #tooltip = new Tooltip();
  #threshold = new Threshold((threshold) => this.#slide(threshold));
  #panels;
  #table;
  #newSignal;
  #state = null;
  #stored = null; // the answer in the graph as it is, from which the layout is made
  #answer = null; // and the one without the removed edges
  #scene = null;
  #listed = new Map();

  constructor(signal) {
    this.#newSignal = latestOnly(signal);
    const edge = (key) => this.#toggle(key);
    const node = (id) => id !== this.#state.node && go(this.#addressOf(id));
    const point = (target, pointer) => this.#point(target, pointer);
    this.#panels = new Panels({ edge, node, point }, signal);
    this.#table = new EdgeTable({ edge, point, addressOf: (id) => this.#addressOf(id) });
    const zoom = (text, label, factor) =>
      h("button.small", { type: "button", "aria-label": label, onclick: () => this.#panels.zoom(factor) }, text);
    fill(this.element,
      h("div.heading", this.#verdict, this.#sharing()),
      this.#report,
      h("div.card.stage",
        h("div.controls", this.#threshold.element, this.#budget,
          h("div.joined", zoom("−", "Zoom out", 1 / 1.5), zoom("+", "Zoom in", 1.5), zoom("Fit", "Fit the pictures", 0)),
        ),
        this.#panels.element,
        this.#legend,
        this.#whatIf,
      ),
      this.#notes,
      this.#table.element,
      this.#tooltip.element,
    );
  }

  /** Asks only for what `state` changes. */
  async show(state) {
    const signal = this.#newSignal();
    const same = state.model === this.#stored?.model && state.node === this.#stored.node;
    this.element.ariaBusy = "true";
    try {
      const [answer, stored] = await Promise.all([
        explain(state, signal),
        same ? this.#stored : state.removed.length > 0 && explain({ ...state, removed: [] }, signal),
      ]);
      const kept = same && state.draw === this.#state.draw;
      const scene = kept ? this.#scene : await makeScene(stored || answer, state.draw, signal);
      await document.fonts.ready; // a canvas does not draw again when a font arrives
      signal.throwIfAborted();
      this.#state = { ...state, model: answer.model };
      [this.#stored, this.#answer, this.#scene] = [stored || answer, answer, scene];
      this.element.hidden = false;
      if (!same) this.#verdict.scrollIntoView({ block: "nearest" });
      if (!kept) this.#draw();
      this.#paint();
      this.#tell();
    } finally {
      if (!signal.aborted) this.element.ariaBusy = null;
    }
  }

  hide() {
    this.#newSignal();
    this.element.hidden = true;
    this.element.ariaBusy = null;
  }

  #draw() {
    const { layout, edges, palette } = this.#scene;
    const { classes, edges_total: total } = this.#stored;
    this.#panels.show(layout, edges);
    fill(this.#legend, legend(layout.places, classes, palette, edges));
    const useful = BUDGETS.filter((budget, i) => !i || BUDGETS[i - 1] < total || budget === this.#state.draw);
    const choices = useful.map((budget) => [budget, budget < total ? number(budget) : "all"]);
    const choose = (draw) => go(addressOf({ ...this.#state, draw: Number(draw) }));
    refill(this.#budget, total > BUDGETS[0] && h("label.row", { title: HOW_CHOSEN },
      "Draw", select(choices, this.#state.draw, choose, { "data-key": "draw" }), `of ${number(total)} edges`,
    ));
  }

  #paint() {
    const { threshold, removed } = this.#state;
    const gone = new Set(removed.map((pair) => keyOf(...pair)));
    const divided = divide(this.#answer, threshold);
    const taken = this.#stored.edges.filter((edge) => gone.has(edge.key)).map((edge) => ({ ...edge, removed: true }));
    const edges = [...this.#answer.edges.map((edge) => divided.get(edge.key)), ...taken];
    this.#listed = new Map(edges.map((edge) => [edge.key, edge]));
    this.#tooltip.hide();
    this.#threshold.show(this.#answer.edges, threshold);
    this.#panels.paint(divided, gone, this.#answer.edges_total);
    this.#table.show({ edges, drawn: this.#scene.keys, lookOf: (id) => this.#scene.looks.get(id) });
  }

  #tell() {
    const [answer, { palette }, { removed }] = [this.#answer, this.#scene, this.#state];
    const restore = () => go(addressOf({ ...this.#state, removed: [] }));
    const trimmed = answer.edges.length < answer.edges_total &&
      `Only the ${number(answer.edges.length)} highest edges are listed. The GraphML file has them all.`;
    fill(this.#report);
    fill(this.#verdict, verdict(answer, palette));
    fill(this.#notes, warnings([...answer.warnings, trimmed].filter(Boolean)));
    this.#panels.tell(answer, palette);
    this.#whatIf.classList.toggle("active", removed.length > 0);
    refill(this.#whatIf, !removed.length ? HOW_TO : [
      whatIf(this.#stored.prediction, answer.prediction, removed.length, palette),
      h("button.small", { type: "button", "data-key": "restore", onclick: restore }, "Restore all"),
    ]);
  }

  async #slide(threshold) {
    if (this.element.ariaBusy) return; // the state on its way would be lost
    const signal = this.#newSignal();
    this.#state = { ...this.#state, threshold };
    this.#paint();
    this.#panels.outdate();
    try {
      await pause(SETTLE_SECONDS, signal);
      remember(addressOf(this.#state));
      const { positive_view, negative_view, warnings } = await explain(this.#state, signal, 0);
      this.#answer = { ...this.#answer, positive_view, negative_view, warnings };
      this.#tell();
    } catch (error) {
      if (!signal.aborted) fill(this.#report, failure(error, () => this.#slide(threshold)));
    }
  }

  #toggle(key) {
    const { source, target, removed: wasRemoved } = this.#listed.get(key);
    // From the latest wish, so that a second click need not wait for the first one's answer.
    const others = this.#wished.filter((pair) => keyOf(...pair) !== key);
    go(addressOf({ ...this.#state, removed: wasRemoved ? others : [...others, [source, target]] }));
  }

  get #wished() {
    const { model, node, removed } = stateOf(currentRoute().query);
    return model === this.#state.model && node === this.#state.node ? removed : this.#state.removed;
  }

  #point(target, pointer) {
    this.#panels.stress(target);
    this.#table.stress(target, Boolean(pointer));
    if (!pointer) this.#tooltip.hide();
    else if (target.key) this.#tooltip.edge(this.#listed.get(target.key), pointer);
    else this.#tooltip.node(this.#scene.looks.get(target.node), pointer);
  }

  #addressOf(node) {
    return addressOf({ ...this.#state, node, removed: [] });
  }

  #sharing() {
    const copy = async () => {
      await navigator.clipboard.writeText(location.href);
      announce("The link is copied. It holds the model, the node, the threshold and any removed edges.");
    };
    return h("div.row",
      navigator.clipboard && action("button.small", "Copy link", this.#report, copy), // not over plain HTTP
      h("div.joined", FORMATS.map(([format, name, title]) =>
        action("button.small", name, this.#report, () => save(this.#state, format), { title, "aria-label": `Download ${name}` }),
      )),
    );
  }
}
