// The threshold's slider, over a histogram of the probabilities that it divides.

import { fill, h, newId } from "../common/dom.js";

const BINS = 50;

export class Threshold {
  #input = h("input", { id: newId(), type: "range", min: 0, max: 1, step: 0.01 });
  #value = h("strong");
  #histogram = h("div.histogram", { "aria-hidden": "true" });
  element = h("div.threshold",
    h("label", { for: this.#input.id }, "Threshold"),
    h("div.track", this.#histogram, this.#input),
    this.#value,
  );

  /** `move` follows the slider, and `release` is called when it is let go. */
  constructor({ move, release }) {
    this.#input.addEventListener("input", () => move(this.#input.valueAsNumber));
    this.#input.addEventListener("change", () => release(this.#input.valueAsNumber));
  }

  /** Without a scorer there are no probabilities, and nothing to slide. */
  show(edges, threshold) {
    const counts = new Array(BINS).fill(0);
    for (const { probability } of edges) {
      if (probability !== null) counts[Math.min(BINS - 1, Math.floor(probability * BINS))]++;
    }
    const most = Math.max(...counts);
    this.#input.disabled = !most;
    this.#input.value = threshold;
    const rounded = threshold.toFixed(2); // an address may hold more decimals
    fill(this.#value, !most ? "–" : Number(rounded) === threshold ? rounded : String(threshold));
    fill(this.#histogram, counts.map((found, bin) =>
      h((bin + 0.5) / BINS >= threshold ? "span.kept" : "span", {
        style: { height: found ? `${12 + (88 * found) / most}%` : 0 },
      }),
    ));
  }
}
