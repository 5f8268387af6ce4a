// How far a newer dataset has moved from the one that the weights were trained on.

import { h } from "../common/dom.js";
import { badge, card, folded } from "../common/parts.js";
import { count, number, percent } from "../common/words.js";

const FIRST = 6;
const LEVELS = { none: ["No drift", "succeeded"], moderate: ["Moderate drift", "pruned"], large: ["Large drift", "failed"] };
const SOURCES = { nodes: "node column", edges: "on the edges" }; // the others' names say what they are

export const driftBadge = (level) => badge(...LEVELS[level]);

export function driftCard({ level, verdict, trained_on, nodes_then, nodes_now, columns, columns_total }, dataset) {
  const key = (when, text, nodes) => h("li", h(`span.key.${when}`), `${text}, ${count(nodes, "node")}`);
  return card(["Since its training ", driftBadge(level)], null,
    h("p.finding", verdict),
    h("div.heading",
      h("ul.legend", key("then", `Then: ${trained_on}`, nodes_then), key("now", `Now: ${dataset}`, nodes_now)),
      h("p.hint", "The worst first. A score from 0.1 is moderate, and one from 0.25 is large."),
    ),
    folded(columns, FIRST, (shown) => h("div.drifts", shown.map(plot))),
    columns.length < columns_total && h("p.hint", `These are the worst ${number(columns.length)} of the ${number(columns_total)} that were compared.`),
  );
}

/** For each bin, a bar of its share then above one of its share now. */
function plot({ column, of, score, level, moved_on, bins, summary }) {
  const largest = Math.max(...bins.flatMap(({ then, now }) => [then, now]));
  const length = (when, share) => h(`span.${when}`, { style: { width: `${(100 * share) / largest}%` } });
  const shareText = (share) => (share > 0 && share < 0.005 ? "<1%" : percent(share));
  return h("section.drift", { "aria-label": column },
    h("div.titled",
      h("h3", h("bdi", column), of in SOURCES && h("span.hint", ` ${SOURCES[of]}`)),
      badge(moved_on && level === "none" ? "moved on" : `${level === "none" ? "steady" : level} · ${score.toFixed(2)}`, level === "none" ? "queued" : LEVELS[level][1]),
    ),
    h("p.hint", summary),
    h("ul", bins.map(({ label, then, now }) => h("li",
      h("bdi", label),
      h("span.pair", { "aria-hidden": "true" }, length("then", then), length("now", now)),
      h("span.figure", h("span.muted", `${shareText(then)} → `), shareText(now)),
    ))),
  );
}
