// What the pointer is over.

import { fill, h } from "../common/dom.js";
import { signed } from "../common/words.js";

const GAP = 14;

export class Tooltip {
  element = h("div.tooltip", { hidden: true });

  hide() {
    this.element.hidden = true;
  }

  node({ id, hollow, distance, short: name }, pointer) {
    const known = hollow ? "No label. Predicted " : "Labelled ";
    this.#show(pointer, h("bdi", id), name != null && [known, h("bdi", name)], distance > 0 && "Click to explain it");
  }

  edge({ source, target, probability, effect, effect_exact, removed }, pointer) {
    const figures = `${probability === null ? "Effect" : `Probability ${probability.toFixed(2)}, effect`} ` +
      `${effect_exact ? "" : "≈ "}${signed(effect, 3)}`;
    this.#show(pointer, [h("bdi", source), " – ", h("bdi", target)], figures, `Click to ${removed ? "restore" : "remove"} it`);
  }

  #show({ clientX, clientY }, title, facts, offer) {
    const { element } = this;
    fill(element, h("strong", title), h("div", facts), h("div.offer", offer));
    element.hidden = false;
    element.style.left = `${Math.max(4, Math.min(clientX + GAP, innerWidth - element.offsetWidth - 2 * GAP))}px`;
    element.style.top = `${Math.min(clientY + GAP, innerHeight - element.offsetHeight - 4)}px`;
  }
}
