// Which columns matter to a model overall.

import { columnName } from "../common/column-name.js";
import { h } from "../common/dom.js";
import { bar, card, folded } from "../common/parts.js";

const FIRST = 12;

export function importanceCard(entries) {
  const title = "Which columns matter";
  if (!entries?.length) return card(title, "This version was registered without their importance. Each explanation still gives its columns.");
  const largest = Math.max(...entries.map(({ importance }) => importance)) || 1;
  const row = (entry) => h("li", h("span.named", columnName(entry)), bar(entry.importance / largest), h("span.figure", entry.importance.toFixed(2)));
  return card(title, "How far each moves the log-odds of a node's label, on average over a sample of validation nodes.",
    folded(entries, FIRST, (shown) => h("ul.pulls.importance", { "aria-label": title }, shown.map(row))),
  );
}
