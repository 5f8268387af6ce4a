// The models, each with the version that its bare name serves.

import { goAnew, link, setTitle } from "../common/address.js";
import { everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { badge, empty, heading, table, warnings } from "../common/parts.js";
import { besidesVerdict, verdictBadge } from "../common/verdict.js";
import { BASELINES, NOTHING, count, figure, metricName, moment } from "../common/words.js";
import { modelLink } from "./naming.js";
import { unreadableCard } from "./unreadable.js";

const COLUMNS = [
  ["Model", ({ name }) => modelLink(name)],
  ["Serves", ({ version, versions, unreadable, aliases }) => [
    `Version ${version} `, aliases.map((alias) => badge(alias, "running")), h("div.hint", `of ${count(versions.length + unreadable.length, "version")}`),
  ]],
  ["Method", ({ method, dataset }) => [method, h("div.hint", `on ${dataset}`)]],
  ["Explanations", ({ quality }) => (quality?.verdict ? verdictBadge(quality.verdict) : NOTHING)],
  ["On its own test nodes", score],
  ["Made", ({ created_at }) => moment(created_at), "number"],
  [h("span.unseen", "Explain"), ({ model }) =>
    h("a.button.small", { href: link("explain", { model }), "aria-label": `Explain with ${model}` }, "Explain"), "number"],
];

export async function show(root, _, signal) {
  setTitle("Models");
  const { models, unreadable } = await everyPage("models", ["models", "unreadable"], signal);
  const rows = models.map((model) => ({ ...model, ...model.versions.find((version) => version.model === model.serving) }));
  const causes = [...unreadable, ...models.flatMap((model) => model.unreadable)];
  const train = h("a.button.primary", { href: link("train") }, "Train a model");
  fill(root,
    heading("Models", "Open one to see how it does, to use it on newer data, or to promote a version.",
      h("a.button", { href: link("storage") }, "Storage"),
      models.flatMap(({ versions }) => versions).length > 1 && h("a.button", { href: link("compare") }, "Compare two versions"),
    ),
    rows.length > 0 && h("div.card.stack.stacking", table("Models", COLUMNS, rows),
      warnings(rows.flatMap((row) => besidesVerdict(row.warnings, row.quality?.verdict).map((text) => `${row.model}: ${text}`))),
      rows.length > 1 && h("p.hint", "Each model has test nodes of its own, so read its score against its baseline, and not against another row."),
    ),
    unreadableCard(causes, () => signal.aborted || goAnew(location.hash)),
    !rows.length && !causes.length && empty("No models yet", "Each training job that succeeds registers its models here.", train),
  );
}

/** Beside the strongest of the simpler models on the same nodes. */
function score({ metric, test, baselines }) {
  if (!(metric in test)) return h("span.muted", "Not measured");
  const known = BASELINES.map(([name, title]) => [title, baselines[name]?.[metric]]).filter(([, value]) => value != null);
  const sign = metric === "loss" || metric === "calibration_error" ? -1 : 1;
  const [best] = known.toSorted((a, b) => sign * (b[1] - a[1]));
  return [`${metricName(metric)}: `, h("strong", figure(test[metric], metric)), best && h("div.hint", `Best baseline: ${best[0].toLowerCase()}, ${figure(best[1], metric)}`)];
}
