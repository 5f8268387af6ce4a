// A job that makes a new version of a model, on a newer dataset or with a cut.

import { link } from "../common/address.js";
import { call } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { awaited, card, figures, warnings } from "../common/parts.js";
import { MAIN_METRICS, figure, metricName } from "../common/words.js";
import { cutCard } from "../models/cut.js";
import { driftCard } from "../models/drift.js";
import { modelLink, viewLink } from "../models/naming.js";

export const versioning = {
  title: "New version",
  subject: ({ spec }) => ["of ", modelLink(spec.model), spec.dataset && ` for ${spec.dataset}`, spec.decision && " with a cut"],
  actions: ({ state, spec }) => state === "failed" && (spec.decision
    ? h("a.button.primary", { href: viewLink(spec.model, "cut", { class: spec.decision.class }) }, "Choose another goal")
    : h("a.button.primary", { href: viewLink(spec.model, "data") }, "Choose another dataset")),
  body(_, signal) {
    const outcome = h("div");
    const update = (job) => job.state === "succeeded" && !outcome.firstChild && fill(outcome, awaited(() => made(job, signal), signal));
    return { elements: outcome, update };
  },
};

async function made({ id, spec }, signal) {
  const { metric: lead, cells: [cell], comparison: { standings: [{ dataset }] } } = await call(`jobs/${id}/results`, { signal });
  const { model, deleted_model, test, drift, decision } = cell;
  const metrics = [...new Set([lead, ...MAIN_METRICS])].filter((metric) => metric in test);
  const advice = model ? "It has the weights of its parent, which stays as it is." : "These were its figures.";
  return [
    h("section.card.stack",
      h("div.heading",
        h("div", h("h2", model ? ["The new version is ", modelLink(model)] : `The version ${deleted_model} has been deleted`), h("p.muted", advice)),
        model && h("div.row",
          h("a.button", { href: link("explain", { model }) }, "Explain a node"),
          h("a.button.primary", { href: link(`models/${model}`) }, "Open the version"),
        ),
      ),
      metrics.length > 0 && [
        figures(...metrics.map((metric) => [metricName(metric), figure(test[metric].mean, metric)])),
        h("p.hint", `On its test nodes, which are labelled nodes of ${dataset} that it never trained or validated on.`),
      ],
    ),
    warnings(cell.warnings),
    spec.decision && decision && cutCard(decision),
    drift && driftCard(drift, dataset),
    !spec.decision && decision && cutCard(decision),
  ];
}
