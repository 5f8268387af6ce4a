// The form that uploads a dataset. Its options come from the API's own description.

import { go, link, setTitle } from "../common/address.js";
import { call } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { card, field, heading, holding, loading, select, setFault } from "../common/parts.js";

const FILES = [
  ["nodes", "Nodes", "A row for each node: its id, its features and, where known, its label."],
  ["edges", "Edges", "A row for each edge: the ids of its two ends."],
  ["graph", "Graph file", "Instead of the two tables: GraphML, GML, GEXF or npz."],
];
const OWN = new Set(["name", ...FILES.map(([role]) => role)]);

export async function show(root, route, signal) {
  setTitle("Upload");
  const { components } = await call("openapi.json", { signal });
  const name = h("input", { name: "name", required: true, autocomplete: "off", value: route.query.get("name") });
  const [nodes, edges, graph] = FILES.map(([role, label, hint]) => field(label, h("input", { type: "file", name: role }), hint));
  const options = Object.entries(components.schemas.Upload.properties).filter(([key]) => !OWN.has(key));
  const [button, report] = [h("button.primary", "Upload"), h("div")];
  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, () => upload(form, report, signal));
  };
  const form = h("form.stack.narrow", { onsubmit },
    heading("Upload a dataset", "Columns and their types are worked out for you. The profile then says what was read."),
    card("Files", "Tables may be CSV, TSV, Excel or Parquet, and may be compressed. Send a folder of Parquet parts as a zip.",
      field("Name", name, "Letters, digits, hyphens, underscores and dots. An existing name gets a new version."),
      h("div.columns", nodes, edges),
      graph,
    ),
    h("details.card", h("summary", "Reading options, if a guess is wrong or a file is unclear"), h("div.columns", options.map(option))),
    report,
    h("div.row", button, h("button", { type: "reset" }, "Clear the form")),
  );
  fill(root, form);
}

function option([key, { anyOf, description }]) {
  const choices = anyOf?.[0].enum;
  const control = choices ? select([["", ""], ...choices]) : h("input", { autocomplete: "off" });
  control.name = key;
  return field(h("code", key), control, description?.replaceAll("`", ""));
}

async function upload(form, report, signal) {
  const controls = [...form.elements].filter((control) => control.name);
  for (const control of controls) setFault(control, null);
  fill(report, loading("Uploading and reading…"));
  try {
    const { dataset } = await call("datasets", { method: "POST", body: new FormData(form) });
    if (!signal.aborted) go(link(`datasets/${dataset}`));
  } catch (error) {
    if (signal.aborted) return;
    const placed = (error.errors ?? []).map(({ field, message }) => [controls.find(({ name }) => name === field), message]);
    if (!placed.length || placed.some(([control]) => !control)) throw error;
    fill(report);
    for (const [control, message] of placed.toReversed()) {
      control.closest("details")?.setAttribute("open", "");
      setFault(control, message);
      control.focus();
    }
  }
}
