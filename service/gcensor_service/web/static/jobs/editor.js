// A text box for YAML, with line numbers, that shows each fault at its line.

import { fill, h, newId } from "../common/dom.js";
import { prose } from "../common/parts.js";

export class Editor {
  #faults = h("div.faults", { id: newId(), role: "alert" });
  #lines = h("div.lines", { "aria-hidden": "true" });
  #input = h("textarea", {
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    "aria-label": "Spec, as YAML",
    "aria-describedby": this.#faults.id,
  });
  element = h("div.stack.tight", h("div.editor", this.#lines, this.#input), this.#faults);

  constructor(onchange) {
    this.#input.addEventListener("input", () => {
      this.#number([]); // the lines may have moved, but the messages still help
      onchange(this.text);
    });
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.mark([]);
  }

  /** Each fault has a `field`, a `message` and perhaps a `line`. The cursor goes to the first. */
  mark(faults) {
    this.#number(faults);
    this.#input.ariaInvalid = faults.length ? "true" : null;
    fill(this.#faults, faults.map(({ field, message, line }) => h("p.note.error",
      h("span", h("strong", [line ? `Line ${line}` : "In the spec", field !== "body" && field].filter(Boolean).join(", ")), "\n", prose(message)),
    )));
    if (!faults.length) return;
    const end = this.text.split("\n").slice(0, faults[0].line ?? 0).join("\n").length;
    this.#input.focus();
    this.#input.setSelectionRange(end, end);
  }

  #number(faults) {
    const lines = this.text.split("\n");
    this.#input.rows = Math.max(14, lines.length + 1);
    fill(this.#lines, lines.map((_, i) => h(faults.some(({ line }) => line === i + 1) ? "div.faulty" : "div", h("span", i + 1))));
  }
}
