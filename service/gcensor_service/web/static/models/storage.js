// What takes the space: datasets, models and jobs, each with the largest first.

import { link, setTitle } from "../common/address.js";
import { call } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { badge, bar, card, figures, folded, heading, table } from "../common/parts.js";
import { count, size } from "../common/words.js";
import { kindOf } from "../jobs/kinds.js";
import { modelLink } from "./naming.js";

const [FIRST, MOST] = [8, 100];

export async function show(root, _, signal) {
  setTitle("Storage");
  const usage = await call("storage", { query: { limit: MOST }, signal });
  const largest = Math.max(1, ...[...usage.datasets, ...usage.models, ...usage.jobs].map(({ bytes }) => bytes));
  const sized = ["Size", ({ bytes }) => h("div.measured", h("span", size(bytes)), bar(bytes / largest))];
  const part = (title, counted, rows, ...columns) => card(title, counted,
    rows.length ? folded(rows, FIRST, (shown) => h("div.stacking.usage", table(title, [...columns, sized], shown))) : h("p.muted", "There are none."),
  );
  fill(root,
    heading("Storage", "The files in the storage and in MLflow's artifact store. Open a dataset, a model or a job to delete it."),
    h("div.card", figures(
      ["In all", size(usage.bytes)], ["Datasets", size(usage.dataset_bytes)], ["Models", size(usage.model_bytes)],
      ["Jobs", size(usage.job_bytes)], ["Other files", size(usage.other_bytes)],
    )),
    part("Datasets", "The same content is stored once. While it has models, they share one more copy in MLflow.", usage.datasets,
      ["Dataset", datasetNames],
      ["Of which in MLflow", ({ mlflow_bytes }) => size(mlflow_bytes)],
    ),
    part("Models", "The weights of each version.", usage.models,
      ["Model", ({ name }) => modelLink(name)],
      ["Versions", ({ versions }) => h("details", h("summary", count(versions.length, "version")),
        h("ul", versions.map(({ model, bytes }) => h("li", modelLink(model), ` ${size(bytes)}`))),
      )],
    ),
    part("Jobs", "Their results, logs, checkpoints and scores.", usage.jobs,
      ["Job", ({ id, name }) => h("a", { href: link(`jobs/${id}`) }, name, " ", h("code.muted", id))],
      ["Work", (job) => [kindOf(job).title, " ", badge(job.state)]],
    ),
    usage.next_offset != null && h("p.hint", `Each list has only its largest ${MOST}. The sums count everything.`),
  );
}

/** A built-in dataset has no version, and no page. */
function datasetNames({ datasets, fingerprint }) {
  if (!datasets.length) return ["Without a name ", h("code.muted", fingerprint.slice(0, 12))];
  return datasets.map((dataset, i) => [i > 0 && ", ", dataset.includes("/") ? h("a", { href: link(`datasets/${dataset}`) }, dataset) : dataset]);
}
