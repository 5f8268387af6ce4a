// One model: its versions, promotion, and how the chosen version did.

import { link, setTitle } from "../common/address.js";
import { Problem, call } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, announce, badge, card, heading, outside, table, warnings } from "../common/parts.js";
import { BASELINES, MAIN_METRICS, figure, metricName, moment, settings } from "../common/words.js";
import { qualityReport } from "./quality.js";

const CHAMPION = "champion";
const pathOf = (name) => `models/${encodeURIComponent(name)}`;

export async function show(root, route, signal) {
  const [name, number] = route.name.split("/");
  draw(root, await call(pathOf(name), { signal }), number, signal);
}

/** Without a version's `number`, it shows the one that is served, and so follows a promotion. */
function draw(root, model, number, signal) {
  const { name, serving } = model;
  const chosen = model.versions.find((version) => version.model === (number ? `${name}/${number}` : serving));
  if (!chosen) throw new Problem(404, `${name} has no version ${number}. Choose one under Models.`);
  setTitle(chosen.model);
  const { metric } = chosen; // for every version, so that a column can be compared

  const [report, mlflow] = [h("div"), h("div")];
  const promote = async ({ version }) => {
    const promoted = await call(`${pathOf(name)}/aliases/${CHAMPION}`, { method: "PUT", json: { version } });
    if (!signal.aborted) draw(root, promoted, number, signal);
    announce(`${name} now serves version ${version}.`);
  };
  const versions = h("div.tall.stacking", table("Versions", [
    ["Version", ({ model }) => h("a", { href: link(`models/${model}`), "data-key": model, "aria-current": model === chosen.model && "true" }, model)],
    ["Status", ({ model, aliases }) => h("div.row", model === serving && badge("serving", "succeeded"), aliases.map((alias) => badge(alias, "running")))],
    ["Method", ({ method, params }) => [method, h("p.hint.brief", settings(params))]],
    [`${metricName(metric)} on validation`, ({ val }) => figure(val[metric], metric), "number"],
    [`${metricName(metric)} on test`, ({ test }) => figure(test[metric], metric), "number"],
    ["Trained", ({ created_at }) => moment(created_at), "number"],
    [h("span.unseen", "Promotion"), (version) => !version.aliases.includes(CHAMPION) && action("button.small", "Promote", report,
      () => promote(version), { "aria-label": `Promote ${version.model}`, "data-key": version.model },
    ), "number"],
  ], model.versions.toReversed()));

  refill(root,
    heading(chosen.model,
      [`${chosen.method} on ${chosen.dataset}, seed ${chosen.seed}, from job `, h("a", { href: link(`jobs/${chosen.job}`) }, chosen.job),
        chosen.model !== serving && `. The name “${name}” serves ${serving}.`],
      mlflow,
      h("a.button.primary", { href: link("explain", { model: chosen.model }) }, "Explain a node"),
    ),
    warnings(chosen.warnings),
    card("Versions", `Promoting makes a version the champion, which the bare name “${name}” serves at once. Promote an older one to roll back.`,
      report, versions,
    ),
    scores(chosen),
    qualityReport(chosen.quality),
  );
  // Only a job knows MLflow's address. Without one there is no link, and nothing else is lost.
  call(`jobs/${encodeURIComponent(chosen.job)}`, { signal }).then(({ mlflow_url }) => {
    const address = mlflow_url?.replace(/#.*/, `#/models/${name}/versions/${chosen.version}`);
    fill(mlflow, outside("Open in MLflow", address, "a.button"));
  }, () => {});
}

function scores({ metric: lead, test, baselines, chosen }) {
  const known = [...new Set([lead, ...MAIN_METRICS])].filter((metric) => metric in test);
  const stress = (metric, text) => (metric === lead ? h("strong", text) : text);
  const column = (title, found) => [title, (metric) => stress(metric, figure(found?.[metric], metric)), "number"];
  return card("Predictions", `On test nodes, beside simpler models on the same split. It was picked by ${metricName(lead)}.`,
    h("div.stacking", table("Predictions", [
      ["Metric", (metric) => stress(metric, metricName(metric))],
      column("This model", test),
      ...BASELINES.map(([name, title]) => column(title, baselines[name])),
    ], known)),
    settings(chosen) && h("p.hint", `Left to gcensor: ${settings(chosen)}`),
  );
}
