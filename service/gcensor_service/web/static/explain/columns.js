// What each column contributes to the answer, as a list of signed bars.

import { columnName } from "../common/column-name.js";
import { h, refill } from "../common/dom.js";
import { signed } from "../common/words.js";
import { pull, shortName } from "./marks.js";

const FIRST = 6; // rows shown at first, with one for the rest
const digits = (maximumSignificantDigits, maximumFractionDigits) =>
  new Intl.NumberFormat("en", { maximumSignificantDigits, maximumFractionDigits, roundingPriority: "morePrecision", useGrouping: "min2" });
const [EXACT, ROUGH] = [digits(6, 2), digits(3, 0)];

export function columnList({ label, baseline, log_odds: total, columns }, palette) {
  if (!columns.length) return h("p.hint", "The model reads no columns.");
  const [element, foldable] = [h("div.stack.tight"), columns.length > FIRST];
  const draw = (open) => {
    const hidden = open || !foldable ? [] : columns.slice(FIRST - 1);
    const rest = { column: `${hidden.length} more`, contribution: hidden.reduce((sum, entry) => sum + entry.contribution, 0) };
    const shown = hidden.length ? [...columns.slice(0, FIRST - 1), rest] : columns;
    const largest = Math.max(...shown.map((entry) => Math.abs(entry.contribution)));
    const toggle = { type: "button", "data-key": "columns", "aria-expanded": String(open), onclick: () => draw(!open) };
    refill(element,
      h("ul.pulls", { "aria-label": "Columns" }, shown.map((entry) => row(entry, largest, palette(label).colour))),
      h("p.hint.sum",
        h("span", `They move the log-odds of `, shortName(label, palette), ` from ${signed(baseline, 2)}, for a typical node, to ${signed(total, 2)}.`),
        foldable && h("button.plain", toggle, open ? "Show fewer" : `Show all ${columns.length}`),
      ),
    );
  };
  draw(false);
  return element;
}

function row(entry, largest, colour) {
  const { of, typical, contribution } = entry;
  const value = valueText(entry);
  return h("li", { "data-of": of },
    h("span.named",
      columnName(entry),
      value !== null && h("bdi.value.clipped", { title: value }, value),
      typeof typical === "number" && h("span.hint", `typically ${ROUGH.format(typical)}`),
    ),
    pull(contribution, largest, colour),
    h("span.figure", signed(contribution, 2)),
  );
}

/** A column of several neighbours or edges gives their mean, or their most telling category. */
function valueText({ of, kind, value = null }) {
  const own = of === "node" && kind === "column";
  const pooled = !own && (kind === "column" || kind === "edges");
  if (value === null) return own ? "missing" : null;
  if (typeof value === "number") return (pooled ? "mean " : "") + (own ? EXACT : ROUGH).format(value);
  return (pooled ? "such as " : "") + String(value).replace(/T00:00:00$/, "");
}
