// What the address says about an explanation.

import { currentRoute, link } from "../common/address.js";

export const DEFAULTS = { threshold: 0.5, draw: 60 };
export const BUDGETS = [25, 60, 150, 400];

/**
 * The latest wish, whose answer may still be on its way. Whatever a hand-edited address gets wrong
 * falls back to its default.
 */
export function currentState() {
  const { query } = currentRoute();
  const threshold = Number.parseFloat(query.get("threshold"));
  const draw = Number(query.get("draw"));
  return {
    model: query.get("model"),
    node: query.get("node"),
    threshold: threshold >= 0 && threshold <= 1 ? threshold : DEFAULTS.threshold,
    draw: BUDGETS.includes(draw) ? draw : DEFAULTS.draw,
    removed: pairsIn(query.get("remove")),
  };
}

export function addressOf({ model, node, removed = [], ...rest }) {
  const changed = (key) => (rest[key] === DEFAULTS[key] ? null : rest[key]);
  const remove = removed.length ? JSON.stringify(removed) : null;
  return link("explain", { model, node, threshold: changed("threshold"), draw: changed("draw"), remove });
}

/** Notes a threshold in the address. A run of moves of the slider is one step for the Back button. */
export function rememberThreshold(threshold) {
  const write = history.state?.slid ? "replaceState" : "pushState";
  history[write]({ slid: true }, "", addressOf({ ...currentState(), threshold }));
}

/** The same for both directions. */
export const keyOf = (a, b) => JSON.stringify([a, b].sort());

function pairsIn(text) {
  try {
    return JSON.parse(text).filter((pair) => Array.isArray(pair) && pair.length === 2).map((pair) => pair.map(String));
  } catch {
    return [];
  }
}
