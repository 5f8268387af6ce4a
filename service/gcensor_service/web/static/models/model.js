// One version of a model: what it is, what can be done with it, and its views.

import { goAnew, link, setTitle } from "../common/address.js";
import { Problem, call, download } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, announce, badge, heading, outside, warnings } from "../common/parts.js";
import { besidesVerdict } from "../common/verdict.js";
import { applyView } from "./apply.js";
import { driftBadge } from "./drift.js";
import { importanceCard } from "./importance.js";
import { modelLink, pathOf, thresholdText, viewLink } from "./naming.js";
import { operatingView } from "./operating.js";
import { qualityReport } from "./quality.js";
import { scoresCard } from "./scores.js";
import { unreadableCard } from "./unreadable.js";
import { versionsCard } from "./versions.js";

// Each has a key for the address, a title, a badge if the version has something to show there, and its content.
const VIEWS = [
  ["", "Overview", () => null, overview],
  ["cut", "Operating point", ({ decision }) => decision && badge(`from ${thresholdText(decision.threshold)}`, "running"), operatingView],
  ["data", "Newer data", ({ drift }) => drift && driftBadge(drift.level), applyView],
];

export async function show(root, route, signal) {
  const [name, number] = route.name.split("/");
  const reload = () => signal.aborted || goAnew(location.hash);
  const view = VIEWS.find(([key]) => key === route.query.get("view")) ?? VIEWS[0];
  try {
    draw(await call(pathOf(name), { signal }));
  } catch (error) {
    if (error.status !== 409) throw error;
    setTitle(name);
    fill(root, heading(name), unreadableCard([error.errors[0]?.message ?? error.message], reload));
  }

  /** Without a version's `number`, it shows the one that is served, and so follows a promotion. */
  function draw(model) {
    if (signal.aborted) return;
    const version = model.versions.find((version) => version.model === (number ? `${name}/${number}` : model.serving));
    const unreadable = unreadableCard(model.unreadable, reload);
    if (!version && !unreadable) throw new Problem(404, `${name} has no version ${number}. Choose one under Models.`);
    setTitle(version?.model ?? name);
    if (!version) return fill(root, heading(route.name, ["This version cannot be shown. The name serves ", modelLink(model.serving), "."]), unreadable);
    refill(root, head(version, model, signal), tabs(version, view), view[3]({ version, model, redraw: draw, signal }), view === VIEWS[0] && unreadable);
  }
}

function overview({ version, model, redraw, signal }) {
  return [
    warnings(besidesVerdict(version.warnings, version.quality?.verdict)),
    versionsCard(model, version, redraw, signal),
    h("div.columns", scoresCard(version), importanceCard(version.importance)),
    qualityReport(version.quality),
  ];
}

function head(version, { name, serving }, signal) {
  const { model, method, dataset, seed, parent, job } = version;
  const [report, mlflow] = [h("div"), h("div")];
  const origin = h("span", "job ", h("a", { href: link(`jobs/${job}`) }, job));
  // Only a job knows MLflow's address. Without one there is no link, and nothing else is lost.
  call(`jobs/${encodeURIComponent(job)}`, { signal }).then(
    ({ mlflow_url }) => fill(mlflow, outside("Open in MLflow", mlflow_url?.replace(/#.*/, `#/models/${name}/versions/${version.version}`), "a.button")),
    (error) => error.status === 404 && fill(origin, "a job that has been deleted"),
  );
  const save = async () => {
    await download(`${model.replace("/", "-")}.gcensor`, `${pathOf(model)}/export`);
    announce("The file holds the whole dataset too, so share it only with those who may see that.");
  };
  return [
    heading(model,
      [
        `${method} on ${dataset}, `, parent ? `with the weights of ${parent}, ` : `seed ${seed}, `, "from ", origin, ".",
        model !== serving && ` The name “${name}” serves ${serving}.`,
      ],
      mlflow,
      action("button", "Export", report, save, { title: "One file with the weights and the whole dataset, which answers without the service" }),
      h("a.button", { href: link("score", { model }) }, "Score all nodes"),
      h("a.button.primary", { href: link("explain", { model }) }, "Explain a node"),
    ),
    report,
  ];
}

function tabs(version, shown) {
  return h("nav.tabs", { "aria-label": "This version" }, VIEWS.map(([key, title, mark]) =>
    h("a", { href: viewLink(version.model, key), "aria-current": key === shown[0] && "page" }, title, mark(version)),
  ));
}
