// Addresses of a model's screens and routes, and words for what a version is.

import { link } from "../common/address.js";
import { h } from "../common/dom.js";
import { plainPercent } from "../common/chart.js";

export const CHAMPION = "champion";

/** `model` is a name, or `name/version`. */
export const pathOf = (model) => `models/${model.split("/").map(encodeURIComponent).join("/")}`;
export const modelLink = (model, attributes = {}) => h("a", { href: link(`models/${model}`), ...attributes }, model);
export const viewLink = (model, view, query = {}) => link(`models/${model}`, { view, ...query });

export const thresholdText = (threshold) => String(+threshold.toPrecision(4));

export function goalText({ goal, value }) {
  if (goal === "probability") return "a chosen probability";
  return goal === "share" ? `the top ${plainPercent(value)} of all nodes` : `a ${goal} of at least ${plainPercent(value)}`;
}

/** The step that made a version, and the word that joins it to the dataset. If the parent is gone, the version's own facts tell. */
export function stepOf(version, versions) {
  if (!version.parent && !version.drift) return ["Trained", "on"];
  const parent = versions.find(({ model }) => model === version.parent);
  const applied = parent ? parent.dataset !== version.dataset : Boolean(version.drift);
  const rule = ({ decision } = {}) => JSON.stringify([decision?.label, decision?.threshold]);
  const cut = version.decision && rule(version) !== rule(parent);
  if (applied) return [cut ? "Applied with a cut" : "Applied", "to"];
  return [version.decision ? "Given a cut" : "Applied again", version.decision ? "on" : "to"];
}
