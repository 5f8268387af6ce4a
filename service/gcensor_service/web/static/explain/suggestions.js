// Nodes to start from: as cards before one is chosen, and as buttons that step through them after.

import { go } from "../common/address.js";
import { call } from "../common/api.js";
import { h } from "../common/dom.js";
import { paletteOf } from "../common/palette.js";
import { action, announce, card, heading } from "../common/parts.js";
import { chance, count, number } from "../common/words.js";
import { className, shortName } from "./marks.js";
import { primer } from "./primer.js";
import { addressOf, currentState } from "./state.js";

const KINDS = [
  ["confident", "Confident", "The model is sure, and right."],
  ["uncertain", "Uncertain", "One edge may tip the answer."],
  ["misclassified", "Misclassified", "See what misled the model."],
  ["hubs", "Hubs", "The nodes with the most neighbours."],
];

const suggestions = (model, signal) => call("suggestions", { query: { model }, signal });
const none = (kind, found) => `None of the ${number(found.sampled)} validation nodes that were scored is ${kind}.`;

export async function suggestionCards(state, signal) {
  const found = await suggestions(state.model, signal);
  const palette = paletteOf(found.classes);
  const entry = ({ id, label, degree, predicted, probability }) => h("li",
    h("a", { href: addressOf({ ...state, node: id, removed: [] }) },
      h("span.row", h("bdi.clipped", id), h("span.hint", count(degree, "neighbour"))),
      h("span.row.hint", className(predicted, palette), h("span", chance(probability))),
      label !== null && label !== predicted && h("span.hint.clipped", "but labelled ", shortName(label, palette)),
    ),
  );
  return [
    heading("Why did the model say that?", "Search for a node above, or start with one of these."),
    h("div.suggestions", KINDS.map(([kind, title, meaning]) => card(title, meaning,
      found[kind].length ? h("ul", { "aria-label": title }, found[kind].map(entry)) : h("p.hint", none(kind, found)),
    ))),
    primer(),
  ];
}

export function suggestionButtons(report, signal) {
  const next = async (kind) => {
    const state = currentState();
    const found = await suggestions(state.model, signal);
    const ids = found[kind].map((node) => node.id);
    if (!ids.length) return announce(none(kind, found));
    go(addressOf({ ...state, node: ids[(ids.indexOf(state.node) + 1) % ids.length], removed: [] }));
  };
  return h("div.inline", { role: "group", "aria-label": "Suggested nodes" },
    h("span", "Try"),
    h("div.joined", KINDS.map(([kind, title, meaning]) =>
      action("button", title, report, () => next(kind), { title: `${meaning} Click again for the next.` }),
    )),
  );
}
