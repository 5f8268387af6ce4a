// An edge's direction, types and rows in words.

import { h } from "../common/dom.js";
import { count, number } from "../common/words.js";

const ARROWS = { forward: "→", backward: "→", both: "↔" };
const LONGEST = 40;

/** Its ends in the order that its rows run, and the mark between them. */
export function endsOf({ source, target, direction }) {
  return { from: direction === "backward" ? target : source, to: direction === "backward" ? source : target, mark: ARROWS[direction] ?? "–" };
}

export function pairText(edge) {
  const { from, mark, to } = endsOf(edge);
  return [h("bdi", from), ` ${mark} `, h("bdi", to)];
}

/** Its types, and the number of its rows if there are several. */
export function kindsOf({ types = [], rows_total: total }) {
  return [total > 1 && count(total, "row"), types.map(value).join(", ")].filter(Boolean).join(": ");
}

/** All that a row holds but its ends. */
export function rowText({ type, time, columns }) {
  const filled = Object.entries(columns).filter(([, cell]) => cell !== null);
  const own = [type, time].filter((part) => part !== null).map(value);
  return [...own, ...filled.map(([name, cell]) => `${value(name)} ${value(cell)}`)].join(", ");
}

/** The first `most` rows that say anything, or nothing if none does. */
export function rowList({ rows = [], rows_total: total, source, direction }, most = Infinity) {
  const shown = rows.filter(rowText).slice(0, most);
  const way = (row) => direction === "both" && (row.source === source ? "→ " : "← ");
  return shown.length > 0 && h("ul.rows",
    shown.map((row) => h("li", way(row), h("bdi", rowText(row)))),
    total > shown.length && h("li.more", `and ${number(total - shown.length)} more`),
  );
}

function value(cell) {
  if (typeof cell === "number" && !Number.isInteger(cell)) return String(+cell.toPrecision(12)); // as in the saved pictures
  const text = typeof cell === "string" ? cell.replace(/T00:00:00$/, "") : JSON.stringify(cell);
  return text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
}
