// The models to choose from. Names and aliases move while the tab is open, so it reads them again.

import { everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";

export class Catalogue {
  picker = h("select");
  #models = [];
  #versions = new Map();
  #fresh = false; // whether nothing has been resolved since the list was read
  #choices = "";

  get isEmpty() {
    return !this.#models.length;
  }

  /** What the list says of a `name/version`, if it knows it. */
  version(model) {
    return this.#versions.get(model);
  }

  async load(signal) {
    await this.refresh(signal);
    this.#fresh = true;
  }

  async refresh(signal) {
    const { models } = await everyPage("models", ["models"], signal);
    this.#models = models;
    this.#versions = new Map(models.flatMap((model) => model.versions.map((version) => [version.model, version])));
    const text = ({ model, method, dataset, aliases }) => [model, ...aliases, `${method} on ${dataset}`].join(" · ");
    const [choices, chosen] = [[...this.#versions.values()].map(text).join(), this.picker.value];
    if (choices === this.#choices) return; // which leaves an open menu open
    this.#choices = choices;
    fill(this.picker, models.map(({ name, versions }) =>
      h("optgroup", { label: name }, versions.toReversed().map((version) => h("option", { value: version.model }, text(version)))),
    ));
    this.picker.value = chosen;
  }

  /** As `name/version`, today. What the list does not know is left for the service to refuse. */
  async pinned(wanted, signal) {
    const stale = !this.#fresh;
    this.#fresh = false;
    if (this.#versions.has(wanted)) return wanted;
    if (stale) await this.refresh(signal);
    const newest = (model) => new Date(model.versions.at(-1).created_at);
    if (!wanted) return this.#models.toSorted((a, b) => newest(b) - newest(a))[0]?.serving;
    const [name, alias] = wanted.split("@");
    const model = this.#models.find((model) => model.name === name);
    return (alias ? model?.versions.find((version) => version.aliases.includes(alias))?.model : model?.serving) ?? wanted;
  }
}
