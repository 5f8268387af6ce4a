// One node's explanation: keeps the pictures, the table and the sentences in step with the state.

import { go } from "../common/address.js";
import { latestOnly, pause } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, announce, failure, select, warnings } from "../common/parts.js";
import { besidesVerdict, verdictLine } from "../common/verdict.js";
import { number } from "../common/words.js";
import { EdgeTable } from "./edge-table.js";
import { headline } from "./headline.js";
import { legend } from "./legend.js";
import { Panels } from "./panels.js";
import { explain, save } from "./questions.js";
import { makeScene } from "./scene.js";
import { BUDGETS, addressOf, currentState, keyOf, rememberThreshold } from "./state.js";
import { Threshold } from "./threshold.js";
import { Tooltip } from "./tooltip.js";
import { divide } from "./views.js";
import { whatIfBar } from "./what-if.js";
import { Why } from "./why.js";

const FORMATS = [
  ["svg", "SVG", "A picture"],
  ["html", "HTML", "One self-contained file with the reasons, to attach to a case"],
  ["graphml", "GraphML", "For Gephi"],
];
const SETTLE_SECONDS = 0.15; // after the slider moves, before the service is asked
const HOW_CHOSEN = "Mostly those with the largest effects. Predictions always use every edge.";
const HOW_TO = "Click an edge to see the prediction without it, which changes nothing stored. Click a neighbour to explain it.";

export class Explanation {
  element = h("div.stack.explanation", { hidden: true });
  #headline = h("div.headline", { "aria-live": "polite", tabindex: -1 });
  #whatIf = h("div.what-if", { "aria-live": "polite" });
  #budget = h("div.row.budget");
  #legend = h("div.legends");
  #warnings = h("div.stack.tight");
  #notes = h("div");
  #report = h("div");
  #tooltip = new Tooltip();
  #threshold = new Threshold({ move: (to) => this.#slide(to), release: (to) => this.#release(to) });
  #panels;
  #table;
  #why;
  #newSignal;
  #cutOf;
  #state = null;
  #stored = null; // the answer in the graph as it is, from which the layout is made
  #answer = null; // and the one without the removed edges
  #scene = null;
  #listed = new Map();

  /** `cutOf(model)` gives a version's operating point, if it has one. */
  constructor(cutOf, signal) {
    this.#cutOf = cutOf;
    this.#newSignal = latestOnly(signal);
    const edge = (key) => this.#toggle(key);
    const node = (id) => id !== this.#state.node && go(this.#addressOf(id));
    const point = (target, pointer) => this.#point(target, pointer);
    this.#panels = new Panels({ edge, node, point }, signal);
    const on = { edge, point, addressOf: (id) => this.#addressOf(id), remove: (removed) => this.#change({ removed }) };
    this.#table = new EdgeTable(on);
    this.#why = new Why(on, signal);
    const zoom = (text, label, factor) =>
      h("button.small", { type: "button", "aria-label": label, onclick: () => this.#panels.zoom(factor) }, text);
    fill(this.element,
      h("div.heading", this.#headline, this.#sharing()),
      this.#report,
      this.#warnings,
      this.#why.element,
      h("div.card.stage",
        h("div.controls", this.#threshold.element, this.#budget,
          h("div.joined", zoom("−", "Zoom out", 1 / 1.5), zoom("+", "Zoom in", 1.5), zoom("Fit", "Fit the pictures", 0)),
        ),
        this.#panels.element,
        this.#legend,
        h("p.hint.how-to", HOW_TO),
      ),
      this.#notes,
      this.#table.element,
      this.#whatIf,
      this.#tooltip.element,
    );
  }

  /** Asks only for what `state` changes. */
  async show(state) {
    const signal = this.#newSignal();
    const same = state.model === this.#stored?.model && state.node === this.#stored.node;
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
      const arrives = !same || this.element.hidden;
      const takesFocus = arrives && this.#holdsFocus();
      this.element.hidden = false;
      if (!kept) this.#draw();
      this.#paint();
      this.#tell();
      if (arrives) scrollTo(0, 0);
      if (takesFocus) this.#headline.focus({ preventScroll: true });
    } finally {
      if (!signal.aborted) this.element.ariaBusy = null;
    }
  }

  /** Drops what is being asked, since another state is about to be shown. */
  wait() {
    this.#newSignal();
    this.element.ariaBusy = "true";
  }

  hide() {
    this.#newSignal();
    this.element.hidden = true;
    this.element.ariaBusy = null;
  }

  /** Whether the focus is on something that a new node replaces, or on nothing at all. */
  #holdsFocus() {
    const focused = document.activeElement;
    return this.element.contains(focused) || focused.contains(this.element) || Boolean(focused.closest(".suggestions"));
  }

  #draw() {
    const { layout, edges, palette } = this.#scene;
    const { classes, edges_total: total } = this.#stored;
    this.#panels.show(layout, edges);
    fill(this.#legend, legend(layout.places, classes, palette, edges));
    const useful = BUDGETS.filter((budget, i) => !i || BUDGETS[i - 1] < total || budget === this.#state.draw);
    const choices = useful.map((budget) => [budget, budget < total ? number(budget) : "all"]);
    const choose = (draw) => this.#change({ draw: Number(draw) });
    refill(this.#budget, total > BUDGETS[0] && h("label.row", { title: HOW_CHOSEN },
      "Draw", select(choices, this.#state.draw, choose, { "data-key": "draw" }), `of ${number(total)} edges`,
    ));
  }

  #paint() {
    const [{ threshold }, { keys, looks, palette }] = [this.#state, this.#scene];
    const gone = new Set(this.#answer.what_if?.remove_edges.map((pair) => keyOf(...pair)));
    const divided = divide(this.#answer, threshold);
    const taken = this.#stored.edges.filter((edge) => gone.has(edge.key)).map((edge) => ({ ...edge, removed: true }));
    const edges = [...this.#answer.edges.map((edge) => divided.get(edge.key)), ...taken];
    this.#listed = new Map(edges.map((edge) => [edge.key, edge]));
    this.#tooltip.hide();
    this.#threshold.show(this.#answer.edges, threshold);
    this.#panels.paint(divided, gone, this.#answer.edges_total);
    this.#table.show({ edges, drawn: keys, looks, threshold, palette, about: this.#answer.effect_class });
    this.#why.show(this.#stored, this.#scene, gone);
  }

  #tell() {
    const [answer, real, { palette }] = [this.#answer, this.#stored, this.#scene];
    const trimmed = answer.edges.length < answer.edges_total &&
      `Only ${number(answer.edges.length)} of the edges are listed. The GraphML file has them all.`;
    // Those that a threshold or a removal brings go under the pictures, which must not move.
    const later = besidesVerdict(answer.warnings, real.verdict).filter((text) => !real.warnings.includes(text))
      .map((text) => (answer.what_if ? `In this what-if: ${text}` : text));
    fill(this.#report);
    fill(this.#headline, headline(answer, real, palette, this.#cutOf(answer.model)));
    fill(this.#warnings, real.verdict && verdictLine(real.verdict), warnings(besidesVerdict(real.warnings, real.verdict)));
    fill(this.#notes, warnings([...later, trimmed].filter(Boolean)));
    this.#panels.tell(answer, palette);
    this.element.classList.toggle("supposing", Boolean(answer.what_if));
    const restore = () => {
      this.#headline.focus({ preventScroll: true }); // the button is about to go
      this.#change({ removed: [] });
    };
    refill(this.#whatIf, answer.what_if && whatIfBar(answer, real.edgeOf, palette, restore));
  }

  async #slide(threshold) {
    if (this.element.ariaBusy) return; // the state on its way would be lost, so `#release` asks for both
    const signal = this.#newSignal();
    this.#state = { ...this.#state, threshold };
    this.#paint();
    this.#panels.outdate();
    try {
      await pause(SETTLE_SECONDS, signal);
      const { positive_view, negative_view, warnings } = await explain(this.#state, signal, 0);
      this.#answer = { ...this.#answer, positive_view, negative_view, warnings };
      this.#tell();
    } catch (error) {
      if (!signal.aborted) fill(this.#report, failure(error, () => this.#slide(threshold)));
    }
  }

  #release(threshold) {
    if (this.element.ariaBusy) this.#change({ threshold });
    else rememberThreshold(threshold);
  }

  #toggle(key) {
    const { source, target } = this.#stored.edgeOf(JSON.parse(key));
    const { removed } = this.#wished;
    const others = removed.filter((pair) => keyOf(...pair) !== key);
    this.#change({ removed: this.#listed.get(key)?.removed ? others : [...others, [source, target]] });
  }

  #change(changes) {
    go(addressOf({ ...this.#wished, ...changes }));
  }

  /** The latest wish for the node on show, so that a click need not wait for an earlier one's answer. */
  get #wished() {
    const state = currentState();
    return state.model === this.#state.model && state.node === this.#state.node ? state : this.#state;
  }

  #point(target, pointer) {
    const about = this.#scene.palette(this.#answer.effect_class).short;
    this.#panels.stress(target);
    this.#table.stress(target, Boolean(pointer));
    if (!pointer) this.#tooltip.hide();
    else if (target.key) this.#tooltip.edge(this.#listed.get(target.key), about, this.#state.threshold, pointer);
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
        action("button.small", name, this.#report, () => save(currentState(), format), { title, "aria-label": `Download ${name}` }),
      )),
    );
  }
}
