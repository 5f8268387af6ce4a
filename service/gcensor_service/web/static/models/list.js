// The models, each with the version that its bare name serves.

import { link, setTitle } from "../common/address.js";
import { everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { badge, empty, heading, table, warnings } from "../common/parts.js";
import { BASELINES, figure, metricName, moment } from "../common/words.js";
import { judgement } from "./quality.js";

const COLUMNS = [
  ["Model", ({ name }) => h("a", { href: link(`models/${name}`) }, name)],
  ["Serves", ({ version, versions, aliases }) => [`Version ${version} of ${versions.length} `, aliases.map((alias) => badge(alias, "running"))]],
  ["Method", ({ method, dataset }) => [method, h("div.hint", `on ${dataset}`)]],
  ["Explanations", ({ quality }) => badge(judgement(quality).word, judgement(quality).tone)],
  ["On test nodes", ({ metric, test }) => [h("strong", figure(test[metric], metric)), h("div.hint", metricName(metric))], "number"],
  ["Baselines", ({ metric, baselines }) =>
    BASELINES.map(([name, title]) => h("div.hint", `${title} ${figure(baselines[name]?.[metric], metric)}`)), "number"],
  ["Trained", ({ created_at }) => moment(created_at), "number"],
  [h("span.unseen", "Explain"), ({ model }) =>
    h("a.button.small", { href: link("explain", { model }), "aria-label": `Explain with ${model}` }, "Explain"), "number"],
];

export async function show(root, _, signal) {
  setTitle("Models");
  const { models } = await everyPage("models", ["models"], signal);
  const rows = models.map((model) => ({ ...model, ...model.versions.find((version) => version.model === model.serving) }));
  const train = h("a.button.primary", { href: link("train") }, "Train a model");
  fill(root,
    heading("Models", "Open one to read its quality report, or to promote a version."),
    rows.length
      ? h("div.card.stack.stacking", table("Models", COLUMNS, rows),
        warnings(rows.flatMap((row) => row.warnings.map((text) => `${row.model}: ${text}`))),
      )
      : empty("No models yet", "Each training job that succeeds registers its models here.", train),
  );
}
