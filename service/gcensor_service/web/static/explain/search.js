// The box in which a node is looked up by its id.

import { call, latestOnly, pause } from "../common/api.js";
import { fill, h, newId } from "../common/dom.js";
import { paletteOf } from "../common/palette.js";
import { count } from "../common/words.js";

const SETTLE_SECONDS = 0.12;

export class Search {
  #list = h("ul.options", { id: newId(), role: "listbox", "aria-label": "Matching nodes", hidden: true });
  #input = h("input", {
    id: newId(),
    role: "combobox",
    placeholder: "Search by id",
    autocomplete: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-controls": this.#list.id,
    "aria-expanded": "false",
  });
  element = h("div.inline.search", h("label", { for: this.#input.id }, "Node"), h("div", this.#input, this.#list));
  #model;
  #found = [];
  #active = -1;
  #choose;
  #newSignal;

  constructor(choose, signal) {
    this.#choose = choose;
    this.#newSignal = latestOnly(signal);
    this.#input.addEventListener("input", () => this.#look());
    this.#input.addEventListener("focus", () => this.#input.select());
    this.#input.addEventListener("blur", () => this.#close());
    this.#input.addEventListener("keydown", (event) => this.#press(event));
    this.#list.addEventListener("pointerdown", (event) => event.preventDefault()); // keeps the focus
  }

  show({ model, node }) {
    this.#model = model;
    this.#input.value = node ?? "";
  }

  async #look() {
    const signal = this.#newSignal();
    const search = this.#input.value.trim();
    this.#activate(-1);
    let nothing = "No id holds this text.";
    try {
      await pause(SETTLE_SECONDS, signal);
      const { classes, nodes } = await call("nodes", { query: { model: this.#model, search, limit: 8 }, signal });
      const palette = paletteOf(classes);
      this.#found = nodes.map((node) => ({ ...node, label: node.label && palette(node.label).short }));
    } catch (error) {
      if (signal.aborted) return;
      [this.#found, nothing] = [[], error.message];
    }
    fill(this.#list, !this.#found.length && h("li.hint", { role: "presentation" }, nothing),
      this.#found.map(({ id, label, degree }) =>
        h("li", { id: newId(), role: "option", onclick: () => this.#take(id) },
          h("bdi.clipped", id), h("span.hint.clipped", h("bdi", label ?? "no label"), ` · ${count(degree, "neighbour")}`),
        ),
      ),
    );
    this.#activate(-1);
    this.#list.hidden = false;
    this.#input.ariaExpanded = "true";
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const many = this.#found.length;
    if (step && this.#list.hidden) this.#look();
    else if (step && many) this.#activate(this.#active < 0 && step < 0 ? many - 1 : (this.#active + step + many) % many);
    else if (event.key === "Escape") this.#close();
    else if (event.key === "Enter" && !event.isComposing) this.#take(this.#found[this.#active]?.id ?? this.#input.value);
    else return;
    event.preventDefault();
  }

  #activate(place) {
    this.#active = place;
    [...this.#list.children].forEach((option, i) => (option.ariaSelected = String(i === place)));
    this.#input.setAttribute("aria-activedescendant", this.#list.children[place]?.id ?? "");
  }

  #take(node) {
    this.#close();
    this.#input.value = node;
    this.#choose(node);
  }

  #close() {
    this.#newSignal();
    this.#activate(-1);
    this.#list.hidden = true;
    this.#input.ariaExpanded = "false";
  }
}
