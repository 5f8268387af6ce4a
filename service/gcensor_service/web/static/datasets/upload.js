// The form that uploads a dataset. Its options come from the API's own description.

import { go, link, setTitle } from "../common/address.js";
import { call } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { card, field, heading, holding, loading, select, setFault } from "../common/parts.js";

const FILES = [
  ["nodes", "Nodes", "A row for each node: its id, its features and, where known, its label."],
  ["edges", "Edges", "A row for each edge: the ids of its two ends, and any type, time or other columns."],
  ["graph", "Graph file", "Instead of the two tables: GraphML, GML, GEXF or npz."],
];
const TYPE_HINTS = {
  nodes: "Such as user. Its node 3 then has the id user:3.",
  edges: "Such as rates, or user:rates:item to say which nodes it joins.",
};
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
  const onreset = () => form.querySelector(".typed").replaceChildren();
  const form = h("form.stack.narrow", { onsubmit, onreset },
    heading("Upload a dataset", "Columns and their types are worked out for you. The profile then says what was read."),
    card("Files", "Tables may be CSV, TSV, Excel or Parquet, and may be compressed. Send a folder of Parquet parts as a zip.",
      field("Name", name, "Letters, digits, hyphens, underscores and dots. An existing name gets a new version."),
      h("div.columns", nodes, edges),
      graph,
    ),
    typedTables(),
    h("details.card", h("summary", "Reading options, if a guess is wrong or a file is unclear"), h("div.columns", options.map(option))),
    report,
    h("div.row", button, h("button", { type: "reset" }, "Clear the form")),
  );
  fill(root, form);
}

/** Each of these tables is sent under a field such as `nodes.user`. */
function typedTables() {
  const rows = h("div.stack.typed");
  const add = (role) => {
    const file = h("input", { type: "file", name: `${role}.` });
    const type = h("input", { autocomplete: "off", oninput: () => { file.name = `${role}.${type.value.trim()}`; } });
    file.onchange = () => { type.required = file.files.length > 0; };
    rows.append(h("div.columns", field(`Type of ${role}`, type, TYPE_HINTS[role]), field(`Table of ${role}`, file)));
    type.focus();
  };
  const adding = (role) => h("button", { type: "button", onclick: () => add(role) }, `Add a table of ${role}`);
  return h("details.card", h("summary", "One table for each type of node or edge, instead"),
    h("div.stack", rows, h("div.row", Object.keys(TYPE_HINTS).map(adding))),
  );
}

function option([key, { anyOf, description }]) {
  const choices = anyOf?.[0].type === "boolean" ? ["true", "false"] : anyOf?.[0].enum;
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
