// The edges as a table that sorts, and that points at the pictures as they point at it.

import { h, refill } from "../common/dom.js";
import { badge, bar } from "../common/parts.js";
import { NOTHING, besideThreshold, number } from "../common/words.js";
import { effectText, pull, shortName, swatch } from "./marks.js";
import { endsOf, kindsOf, rowList, rowText } from "./rows.js";

const PAGE = 10;
const byText = new Intl.Collator("en", { numeric: true }).compare;
const COLUMNS = [ // the title, the order, and the direction of a first click
  ["From", (a, b) => byText(endsOf(a).from, endsOf(b).from), 1],
  ["To", (a, b) => byText(endsOf(a).to, endsOf(b).to), 1],
  ["Effect", (a, b) => Math.abs(a.effect) - Math.abs(b.effect), -1],
  ["Probability", (a, b) => a.probability - b.probability, -1],
  ["Hop", (a, b) => a.hop - b.hop, 1],
  ["View", (a, b) => byText(a.view, b.view) || a.connected - b.connected, -1],
  ["Rows", (a, b) => a.rows_total - b.rows_total || byText(kindsOf(a), kindsOf(b)), -1], // only if edges have any
];
const meaning = (label) => [
  "Effect is how far the log-odds of ", label, " fall without the edge. ≈ marks an estimate. ",
  "Probability is the model's belief that the edge is causal.",
];

export class EdgeTable {
  element = h("section.card.stack.edges", { "aria-label": "Edges" });
  #on;
  #given = null;
  #sorted = [];
  #rows = new Map();
  #order = { column: 2, direction: -1 };
  #page = 0;
  #all = false;
  #detailed = false;

  /** `on` has `edge(key)`, `point(target)` and `addressOf(node)`. */
  constructor(on) {
    this.#on = on;
  }

  /**
   * `given` has the `edges`, which may be marked `removed`, the keys of those `drawn`, each node's
   * `looks`, the `threshold`, the `palette`, and the class that the effects are `about`.
   */
  show(given) {
    if (given.drawn !== this.#given?.drawn) this.#page = 0;
    this.#given = given;
    this.#detailed = given.edges.some((edge) => edge.rows_total > 1 || edge.rows?.some(rowText));
    this.#sort();
  }

  /** Turns to the edge's page, if need be. */
  stress(target, turn) {
    const at = turn && target?.key ? this.#sorted.findIndex((edge) => edge.key === target.key) : -1;
    if (at >= 0 && !this.#rows.has(target.key)) this.#turnTo(Math.floor(at / PAGE));
    for (const [key, row] of this.#rows) row.classList.toggle("stressed", key === target?.key);
  }

  #sort() {
    const { edges, drawn } = this.#given;
    const { column, direction } = this.#order;
    const listed = edges.filter((edge) => this.#all || edge.removed || drawn.has(edge.key));
    // Removed edges come first, as the others' new effects could push them off the page.
    this.#sorted = listed.sort((a, b) => Boolean(b.removed) - Boolean(a.removed) || direction * COLUMNS[column][1](a, b));
    this.#turnTo(Math.min(this.#page, Math.max(0, Math.ceil(listed.length / PAGE) - 1)));
  }

  #turnTo(page) {
    this.#page = page;
    const { edges, drawn } = this.#given;
    const largest = edges.reduce((most, edge) => Math.max(most, Math.abs(edge.effect)), 1e-9);
    const shown = this.#sorted.slice(page * PAGE, (page + 1) * PAGE);
    this.#rows = new Map(shown.map((edge) => [edge.key, this.#row(edge, largest)]));
    const paged = this.#sorted.length > PAGE;
    this.element.hidden = !edges.length;
    refill(this.element,
      h("div.heading",
        h("div", h("h2", "Edges"), h("p.hint", meaning(this.#about()))),
        h("div.row", drawn.size < edges.length && this.#scope(), paged && this.#pager()),
      ),
      h(paged ? "div.scroller.paged" : "div.scroller", { "data-key": "scroller" },
        h("table", { "aria-label": "Edges" },
          h("thead", h("tr", COLUMNS.slice(0, this.#detailed ? undefined : -1).map((_, column) => this.#header(column)), h("th", h("span.unseen", "What if")))),
          h("tbody", [...this.#rows.values()]),
        ),
      ),
    );
  }

  #about() {
    return shortName(this.#given.about, this.#given.palette);
  }

  #header(column) {
    const [title, , first] = COLUMNS[column];
    const direction = this.#order.column === column ? this.#order.direction : 0;
    const onclick = () => {
      this.#order = { column, direction: -direction || first };
      this.#page = 0;
      this.#sort();
    };
    const sort = direction ? (direction > 0 ? "ascending" : "descending") : null;
    return h("th", { scope: "col", "aria-sort": sort }, h("button", { type: "button", "data-key": title, onclick }, title, title === "Effect" && [" on ", this.#about()]));
  }

  #row(edge, largest) {
    const [{ key, probability, effect, removed }, { from, mark, to }] = [edge, endsOf(edge)];
    const { looks, threshold, palette, about } = this.#given;
    const [point, leave] = [() => this.#on.point({ key }), () => this.#on.point(null)];
    const end = (id, after) => {
      const look = looks.get(id);
      const attributes = { href: this.#on.addressOf(id), title: `Explain ${id}`, "data-key": `${key} ${id}` };
      return h("td.end", h("a.class", attributes, look ? swatch(look) : h("span.swatch"), h("bdi", id)), after);
    };
    const verb = removed ? "Restore" : "Remove";
    const button = { type: "button", "data-key": key, "aria-label": `${verb} the edge from ${from} to ${to}` };
    return h(removed ? "tr.removed" : "tr", { onpointerenter: point, onfocusin: point, onpointerleave: leave, onfocusout: leave },
      end(from, edge.direction && h("span.way", { title: edge.direction === "both" ? "Both ways" : "One way" }, mark)),
      end(to),
      h("td.effect", { "data-title": "Effect" },
        h("div.measured", h("span", effectText(edge, largest < 0.1 ? 4 : 3)), pull(effect, largest, palette(about).colour)),
      ),
      h("td.probability", { "data-title": "Probability" },
        probability === null ? NOTHING : h("div.measured", h("span", besideThreshold(probability, threshold)), bar(probability)),
      ),
      h("td.hop", { "data-title": "Hop" }, edge.hop),
      h("td.view", removed ? badge("removed", "supposed") : badge(edge.view), !removed && !edge.connected && cutOff()),
      this.#detailed && h("td.listed", rowsOf(edge)),
      h("td.number", h("button.small", { ...button, onclick: () => this.#on.edge(key) }, verb)),
    );
  }

  #scope() {
    const { edges } = this.#given;
    const choice = (all, text) => {
      const onclick = () => {
        [this.#all, this.#page] = [all, 0];
        this.#sort();
      };
      return h("button.small", { type: "button", "data-key": `all ${all}`, "aria-pressed": String(all === this.#all), onclick }, text);
    };
    return h("div.joined", choice(false, "Drawn"), choice(true, `All ${number(edges.length)}`));
  }

  #pager() {
    const [first, total] = [this.#page * PAGE, this.#sorted.length];
    const turn = (text, step, disabled) =>
      h("button.small", { type: "button", "data-key": text, disabled, onclick: () => this.#turnTo(this.#page + step) }, text);
    return [
      h("span.hint", `${number(first + 1)}–${number(Math.min(first + PAGE, total))} of ${number(total)}`),
      h("div.joined", turn("Previous", -1, !first), turn("Next", 1, first + PAGE >= total)),
    ];
  }
}

function rowsOf(edge) {
  const list = rowList(edge);
  if (!list) return kindsOf(edge);
  return edge.rows_total > 1 ? h("details", h("summary", h("bdi", kindsOf(edge))), list) : list;
}

const cutOff = () => h("span.hint", { title: "No path in its view joins it to the node, so that view leaves it out." }, " cut off");
