// The Explain screen: choosing a model and a node.

import { currentRoute, go, link, remember, setTitle } from "../common/address.js";
import { everyPage, latestOnly } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { empty, failure, loading } from "../common/parts.js";
import { Explanation } from "./explanation.js";
import { Search } from "./search.js";
import { addressOf, stateOf } from "./state.js";
import { suggestionButtons, suggestionCards } from "./suggestions.js";

export async function show(root, _, signal) {
  setTitle("Explain");
  const { models } = await everyPage("models", ["models"], signal);
  if (!models.length) return fill(root, nothingToExplain());

  const versions = new Map(models.flatMap((model) => model.versions.map((version) => [version.model, version])));
  const current = () => stateOf(currentRoute().query);
  const picker = modelPicker(models, (model) => {
    const state = current();
    const sameGraph = versions.get(model).dataset === versions.get(state.model)?.dataset;
    go(addressOf(sameGraph ? { ...state, model } : { model }));
  });
  const search = new Search((node) => go(addressOf({ ...current(), node, removed: [] })), signal);
  const [report, start, explanation] = [h("div"), h("div.stack"), new Explanation(signal)];
  fill(root,
    h("div.toolbar", h("label.inline", "Model", picker), search.element, suggestionButtons(current, report, signal)),
    report, start, explanation.element,
  );

  const newSignal = latestOnly(signal);
  async function update() {
    const [state, asking] = [current(), newSignal()];
    state.model = pinned(state.model, models); // so that a shared link outlives a promotion
    remember(addressOf(state));
    picker.value = state.model;
    search.show(state);
    setTitle(...(state.node ? [state.node] : []), state.model);
    fill(report);
    if (!state.node) explanation.hide();
    fill(start, explanation.element.hidden && loading(state.node ? "Explaining…" : "Looking for nodes to suggest…"));
    try {
      const cards = state.node ? await explanation.show(state) : await suggestionCards(state, asking);
      if (!asking.aborted) fill(start, cards);
    } catch (error) {
      if (asking.aborted) return;
      explanation.hide();
      const back = h("a", { href: addressOf({ model: versions.has(state.model) ? state.model : null }) }, "See suggested nodes");
      fill(start, failure(error, error.status !== 404 && error.status !== 422 && update), h("p", back));
    }
  }
  update();
  return update;
}

/** As `name/version`. What the list does not know is left for the service to refuse. */
function pinned(wanted, models) {
  const newest = (model) => new Date(model.versions.at(-1).created_at);
  if (!wanted) return models.reduce((a, b) => (newest(b) > newest(a) ? b : a)).serving;
  const [name, alias] = wanted.split("@");
  const model = models.find((model) => model.name === name);
  return (alias ? model?.versions.find((version) => version.aliases.includes(alias))?.model : model?.serving) ?? wanted;
}

function modelPicker(models, choose) {
  const option = ({ model, method, aliases }) => h("option", { value: model }, [model, method, ...aliases].join(" · "));
  return h("select", { onchange: (event) => choose(event.target.value) },
    models.map(({ name, versions }) => h("optgroup", { label: name }, versions.toReversed().map(option))),
  );
}

function nothingToExplain() {
  return empty(
    "No model to explain yet",
    "Train one, and this page shows which edges led to each of its predictions. " +
      "Try the built-in planted graph, or bring your own tables.",
    h("a.button.primary", { href: link("train") }, "Train a model"),
    h("a.button", { href: link("upload") }, "Upload a dataset"),
  );
}
