// A job that scores every node with one model version.

import { link } from "../common/address.js";
import { download } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { action, card } from "../common/parts.js";
import { count, number } from "../common/words.js";

export const FORMATS = { parquet: "Parquet", csv: "CSV" };

export const scoring = {
  title: "Scoring",
  retry: "Score again",
  subject: ({ spec, datasets }) => [`the nodes of ${datasets.join(", ")} with the model `, h("a", { href: link(`models/${spec.model}`) }, spec.model)],
  counts: ({ progress }) => `${number(progress.nodes_done)} of ${count(progress.nodes_total, "node")}`,
  body() {
    const outcome = h("div");
    return { elements: outcome, update: (job) => job.state === "succeeded" && !outcome.firstChild && fill(outcome, scores(job)) };
  },
};

function scores({ id, spec: { model, format, embeddings, top_edges, reasons }, progress }) {
  const report = h("div");
  const held = ["its label", "each class's probability", embeddings && "its embedding", top_edges > 0 && `its top ${count(top_edges, "edge")}`, reasons && "its reasons"];
  const save = () => download(`${model}-scores.${format}`, `jobs/${id}/output`);
  return card("Scores",
    `A ${FORMATS[format]} file of ${count(progress.nodes_total, "row")}. Each row is a node, with ${new Intl.ListFormat("en-GB").format(held.filter(Boolean))}.`,
    report,
    h("div.row", action("button.primary", "Download the scores", report, save)),
  );
}
