// Why the node got its real prediction: the summary, the columns, and the edges that matter most.
// It keeps to the stored graph, so it stays still while edges are removed.

import { latestOnly } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { failure, prose } from "../common/parts.js";
import { count } from "../common/words.js";
import { columnList } from "./columns.js";
import { effectText, labelAndChance, pull, shortName, swatch } from "./marks.js";
import { reasonsFor } from "./questions.js";
import { endsOf, kindsOf, pairText, rowList, rowText } from "./rows.js";
import { strongest } from "./selection.js";
import { keyOf } from "./state.js";

const MOST_EDGES = 5;
const MOST_ROWS = 2; // of the strongest edge
const SMALLEST_EFFECT = 0.005; // below it, an effect would be shown as zero

export class Why {
  #title = h("h2");
  #summary = h("div.summary", { "aria-live": "polite" });
  #trial = h("div.trial");
  #columns = h("div.drivers");
  #edges = h("div.drivers");
  element = h("section.card.why", { "aria-label": "Reasons" },
    h("div.lead", h("div", this.#title, this.#summary), this.#trial),
    h("div.sides", this.#columns, this.#edges),
  );
  #on;
  #newSignal;
  #real = null;
  #scene = null;
  #reasons = null;
  #removed = new Set();

  /** `on` has `edge(key)`, `point(target)`, `remove(pairs)` and `addressOf(node)`. */
  constructor(on, signal) {
    this.#on = on;
    this.#newSignal = latestOnly(signal);
  }

  /** `removed` holds keys. The reasons for a new `real` answer are asked for, and shown when they come. */
  show(real, scene, removed) {
    const fresh = real !== this.#real;
    [this.#real, this.#scene, this.#removed] = [real, scene, removed];
    if (fresh) this.#ask();
    fill(this.#title, removed.size ? "Why the real prediction is " : "Why ", shortName(real.prediction.label, scene.palette));
    this.#showEdges();
    this.#showTrial();
  }

  async #ask() {
    const signal = this.#newSignal();
    this.#reasons = null;
    fill(this.#summary, h("p.muted.awaited", "Working out the reasons…"));
    this.#showColumns(h("div.placeholder"));
    try {
      this.#reasons = await reasonsFor(this.#real, signal);
    } catch (error) {
      if (signal.aborted) return;
      fill(this.#summary, failure(error, () => this.#ask()));
      return this.#showColumns(h("p.hint", "They come with the reasons."));
    }
    fill(this.#summary, h("p", prose(this.#reasons.summary)));
    this.#showColumns(columnList(this.#reasons, this.#scene.palette));
    this.#showTrial();
  }

  #header(title, meaning) {
    const label = shortName(this.#real.prediction.label, this.#scene.palette);
    return h("div.titled", h("h3", { title: meaning }, title), h("span.hint.clipped", "← against · for ", label, " →"));
  }

  #showColumns(content) {
    fill(this.#columns, this.#header("Columns", "What each adds to the log-odds."), content);
  }

  #showEdges() {
    const { edges, features_only: alone, effect_class: label } = this.#real;
    const top = strongest(edges, MOST_EDGES).filter((edge) => Math.abs(edge.effect) >= SMALLEST_EFFECT);
    const rows = top.map((edge) => this.#edge(edge, top[0], this.#scene.palette(label).colour));
    refill(this.#edges,
      this.#header("Edges with the largest effects", "How far the log-odds fall without each. ≈ marks an estimate."),
      h("div.stack.tight",
        rows.length ? h("ul.pulls.removable", { "aria-label": "Edges with the largest effects" }, rows)
          : h("p.muted", edges.length ? "No single edge moves this answer." : "No edge takes part in this answer."),
        h("p.hint.sum", h("span", "Without any edge, the model says ", labelAndChance(alone.prediction, this.#scene.palette), ".")),
      ),
    );
  }

  #edge(edge, first, colour) {
    const [{ key, rows = [], rows_total: total }, { from, mark, to }] = [edge, endsOf(edge)];
    const [point, leave] = [() => this.#on.point({ key }), () => this.#on.point(null)];
    const end = (id) => {
      if (id === this.#real.node) return h("bdi.clipped", id);
      const look = this.#scene.looks.get(id);
      return h("a.class", { href: this.#on.addressOf(id), title: `Explain ${id}` }, look && swatch(look), h("bdi", id));
    };
    const about = total === 1 && rows.length ? rowText(rows[0]) : kindsOf(edge);
    const verb = this.#removed.has(key) ? "Restore" : "Remove";
    const button = { type: "button", "data-key": key, "aria-label": `${verb} the edge from ${from} to ${to}` };
    return h(this.#removed.has(key) ? "li.removed" : "li", { onpointerenter: point, onfocusin: point, onpointerleave: leave, onfocusout: leave },
      h("span.named", h("span.ends", end(from), h("span.muted", mark), end(to)), about && h("bdi.hint.clipped", { title: about }, about)),
      pull(edge.effect, Math.abs(first.effect), colour),
      h("span.figure", effectText(edge, 2)),
      h("button.small", { ...button, onclick: () => this.#on.edge(key) }, verb),
      edge === first && total > 1 && rowList(edge, MOST_ROWS),
    );
  }

  /** The counterfactual, with a button that tries it. */
  #showTrial() {
    const found = this.#reasons?.counterfactual;
    if (!found) return fill(this.#trial);
    const tried = found.edges.length === this.#removed.size && found.edges.every((pair) => this.#removed.has(keyOf(...pair)));
    const onclick = () => this.#on.remove(tried ? [] : found.edges);
    const what = found.edges.length > 1 ? count(found.edges.length, "edge") : pairText(this.#real.edgeOf(found.edges[0]));
    refill(this.#trial,
      h("p", "Without ", what, ": ", h("strong", labelAndChance(found.prediction, this.#scene.palette))),
      h(tried ? "button" : "button.primary", { type: "button", "data-key": "try", onclick }, tried ? "Undo" : "Try it"),
    );
  }
}
