// The Explain screen: choosing a model and a node.

import { go, link, remember, setTitle } from "../common/address.js";
import { latestOnly } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { empty, failure, loading } from "../common/parts.js";
import { Catalogue } from "./catalogue.js";
import { Explanation } from "./explanation.js";
import { Search } from "./search.js";
import { addressOf, currentState } from "./state.js";
import { suggestionButtons, suggestionCards } from "./suggestions.js";

export async function show(root, _, signal) {
  setTitle("Explain");
  const catalogue = new Catalogue();
  await catalogue.load(signal);
  if (catalogue.isEmpty) return fill(root, nothingToExplain());

  const { picker } = catalogue;
  picker.addEventListener("change", () => {
    const [state, model] = [currentState(), picker.value];
    const sameGraph = catalogue.version(model).dataset === catalogue.version(state.model)?.dataset;
    go(addressOf(sameGraph ? { ...state, model } : { model }));
  });
  // On coming back from another window. If this fails, the picker keeps the list that it has.
  addEventListener("focus", () => catalogue.refresh(signal).catch(() => {}), { signal });
  const search = new Search((node) => go(addressOf({ ...currentState(), node, removed: [] })), signal);
  const [report, start] = [h("div"), h("div.stack")];
  const explanation = new Explanation((model) => catalogue.version(model)?.decision, signal);
  fill(root,
    h("div.toolbar", h("label.inline", "Model", picker), search.element, suggestionButtons(report, signal)),
    report, start, explanation.element,
  );

  const newSignal = latestOnly(signal);
  async function update() {
    const [state, asking] = [currentState(), newSignal()];
    fill(report);
    if (state.node) explanation.wait();
    else explanation.hide();
    fill(start, explanation.element.hidden && loading(state.node ? "Explaining…" : "Looking for nodes to suggest…"));
    try {
      state.model = await catalogue.pinned(state.model, asking); // so that a shared link outlives a promotion
      asking.throwIfAborted();
      remember(addressOf(state));
      picker.value = state.model;
      search.show(state);
      setTitle(...(state.node ? [state.node] : []), state.model);
      const cards = state.node ? await explanation.show(state) : await suggestionCards(state, asking);
      if (!asking.aborted) fill(start, cards);
    } catch (error) {
      if (asking.aborted || error.name === "AbortError") return;
      // An id may end in a space, so a pasted one is trimmed only once it has found nothing.
      if (error.status === 404 && state.node && state.node !== state.node.trim()) {
        remember(addressOf({ ...state, node: state.node.trim() }));
        return update();
      }
      explanation.hide();
      const back = h("a", { href: addressOf({ model: catalogue.version(state.model) ? state.model : null }) }, "See suggested nodes");
      fill(start, failure(error, error.status !== 404 && error.status !== 422 && update), h("p", back));
    }
  }
  update();
  return update;
}

function nothingToExplain() {
  return empty(
    "No model to explain yet",
    "Train one, and this page shows which columns and edges led to each of its predictions. " +
      "Try the built-in planted graph, or bring your own tables.",
    h("a.button.primary", { href: link("train") }, "Train a model"),
    h("a.button", { href: link("upload") }, "Upload a dataset"),
  );
}
