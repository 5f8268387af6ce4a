// A version on newer data: its own drift, and the form that applies it to another dataset.

import { link } from "../common/address.js";
import { everyPage } from "../common/api.js";
import { h } from "../common/dom.js";
import { awaited, card, holding, select } from "../common/parts.js";
import { count, moment } from "../common/words.js";
import { makeVersion } from "./changes.js";
import { driftCard } from "./drift.js";
import { servingNotice } from "./serving-notice.js";

export function applyView({ version, model, signal }) {
  return [
    card("Apply to a newer dataset",
      "This makes a new version with the same weights and cut, without training. It answers for the newer graph, and reports its metrics and drift there.",
      awaited(async () => form(version, await candidates(version.dataset, signal), servingNotice(model), signal), signal),
    ),
    version.drift && driftCard(version.drift, version.dataset),
  ];
}

/** The other versions of its own dataset, the latest first, and then the latest of each other dataset. */
async function candidates(own, signal) {
  const { datasets } = await everyPage("datasets", ["datasets"], signal);
  const [name, number] = own.split("/");
  const uploaded = datasets.some((dataset) => dataset.name === name);
  const versions = uploaded ? (await everyPage(`datasets/${name}/versions`, ["versions"], signal)).versions.toReversed() : [];
  return {
    name: uploaded ? name : null,
    newer: versions.find(({ version }) => version > Number(number))?.dataset,
    all: [...versions, ...datasets.filter((dataset) => dataset.name !== name)].filter(({ dataset }) => dataset !== own),
  };
}

function form({ model, dataset: own }, { name, newer, all }, notice, signal) {
  const upload = h("a.button", { href: link("upload", { name }) }, name ? `Upload a new version of ${name}` : "Upload a dataset");
  if (!all.length) return h("div.row.roomy", h("p", `There is no dataset besides ${own} yet.`), upload);
  const choices = all.map(({ dataset, nodes, created_at }) => [dataset, `${dataset} · ${count(nodes, "node")} · ${moment(created_at)}`]);
  const dataset = select(newer ? choices : [["", "Choose one…"], ...choices], newer ?? "", undefined, { required: true, "aria-label": "Dataset" });
  const [button, report] = [h("button.primary", "Apply"), h("div")];
  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, () => makeVersion(model, { dataset: dataset.value }, signal));
  };
  return h("form.stack", { onsubmit }, h("div.row", dataset, button, upload), report, notice);
}
