// What the pointer is over.

import { fill, h } from "../common/dom.js";
import { besideThreshold } from "../common/words.js";
import { effectText } from "./marks.js";
import { kindsOf, pairText, rowList } from "./rows.js";

const GAP = 14;
const MOST_ROWS = 4;

export class Tooltip {
  element = h("div.tooltip", { hidden: true });

  hide() {
    this.element.hidden = true;
  }

  node({ id, hollow, distance, label_is_input: read, short: name }, pointer) {
    const known = hollow ? "No label. Predicted " : "Labelled ";
    this.#show(pointer, h("bdi", id), name != null && [known, h("bdi", name), read && ". The model reads this label."], distance > 0 && "Click to explain it");
  }

  /** `about` is the class that the effect concerns. */
  edge(edge, about, threshold, pointer) {
    const { probability, removed } = edge;
    const figures = ["Effect on ", h("bdi", about), ` ${effectText(edge, 3)}`, probability !== null && `, probability ${besideThreshold(probability, threshold)}`];
    const facts = [figures, edge.rows_total > 1 && h("div", h("bdi", kindsOf(edge))), rowList(edge, MOST_ROWS)];
    this.#show(pointer, pairText(edge), facts, `Click to ${removed ? "restore" : "remove"} it`);
  }

  #show({ clientX, clientY }, title, facts, offer) {
    const { element } = this;
    fill(element, h("strong", title), h("div", facts), h("div.offer", offer));
    element.hidden = false;
    element.style.left = `${Math.max(4, Math.min(clientX + GAP, innerWidth - element.offsetWidth - 2 * GAP))}px`;
    element.style.top = `${Math.min(clientY + GAP, innerHeight - element.offsetHeight - 4)}px`;
  }
}
