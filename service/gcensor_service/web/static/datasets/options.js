// The upload form's reading options. They come from the API's own description.

import { fill, h } from "../common/dom.js";
import { field, select } from "../common/parts.js";

/** As the form takes it. A tab or a space would not show in a field. */
export const optionText = (value) => (value === "\t" ? "tab" : value === " " ? "space" : String(value ?? ""));

export class ReadingOptions {
  #controls;
  #kept = {}; // of the version that the upload follows
  #typed = new Set(); // the controls that the user has changed
  #note = h("div", { role: "status" });

  /** `properties` are pairs of an option's name and its JSON schema. */
  constructor(properties) {
    this.#controls = properties.map(([name, { anyOf }]) => {
      const choices = anyOf?.[0].type === "boolean" ? ["true", "false"] : anyOf?.[0].enum;
      const control = choices ? select([["", ""], ...choices]) : h("input", { autocomplete: "off" });
      control.addEventListener("input", () => this.#typed.add(control));
      return Object.assign(control, { name });
    });
    this.element = h("details.card", h("summary", "Reading options, if a guess is wrong or a file is unclear"),
      h("div.stack", this.#note, h("div.columns", properties.map(([name, { description }], i) => field(h("code", name), this.#controls[i], description)))),
    );
  }

  /** Shows the options of the version that the upload will follow, if any. What the user has typed stays. */
  follow(version) {
    this.#kept = version?.options ?? {};
    for (const control of this.#controls) if (!this.#typed.has(control)) control.value = optionText(this.#kept[control.name]);
    const names = Object.keys(this.#kept);
    fill(this.#note, names.length > 0 && h("p.note.plain", h("span",
      `Filled in from ${version.dataset}: `, names.map((name, i) => [i > 0 && ", ", h("code", name)]), ". Empty a field to drop its option.",
    )));
    if (names.length) this.element.open = true;
  }

  clear() {
    this.#typed.clear();
    this.follow(null);
  }

  /**
   * The service keeps the last version's option unless its field is sent, and an empty field drops it.
   * So only changed fields are sent, and an empty one only if the user has seen the value that it drops.
   */
  omitUnstated(body) {
    for (const control of this.#controls) {
      const { name, value } = control;
      if (!this.#typed.has(control) || (value === "" && !Object.hasOwn(this.#kept, name))) body.delete(name);
    }
  }
}
