// The form that uploads a dataset, a new version of one, or a correction of the latest upload.

import { go, link, remember, setTitle } from "../common/address.js";
import { Problem, call, everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { card, field, heading, holding, loading, setFault } from "../common/parts.js";
import { keepUpload, uploadOf } from "./last-upload.js";
import { ReadingOptions } from "./options.js";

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
const CHANGED = "This file has changed or moved since you chose it. Choose it again.";

export async function show(root, route, signal) {
  setTitle("Upload");
  const [{ components }, { datasets }] = await Promise.all([
    call("openapi.json", { signal }),
    everyPage("datasets", ["datasets"], signal),
  ]);
  const options = new ReadingOptions(Object.entries(components.schemas.Upload.properties).filter(([key]) => !OWN.has(key)));
  const [button, report, origin, existing] = [h("button.primary", "Upload"), h("div"), h("div"), h("span")];
  const name = h("input", { name: "name", required: true, autocomplete: "off", oninput: followName });
  const [nodes, edges, graph] = FILES.map(([role, label, hint]) => field(label, h("input", { type: "file", name: role }), hint));
  const typed = typedTables();
  let cleared = 0;

  function followName() {
    const latest = datasets.find((dataset) => dataset.name === name.value);
    fill(existing, latest ? `This makes a new version, after ${latest.dataset}.` : "An existing name gets a new version.");
    options.follow(latest);
  }

  async function upload() {
    const [before, body] = [cleared, new FormData(form)];
    const left = () => signal.aborted || cleared !== before;
    const files = [...body].filter(([, value]) => value instanceof File && value.name);
    options.omitUnstated(body);
    clearFaults(form);
    fill(report, loading("Uploading and reading…"));
    try {
      await requireReadable(files);
      const { dataset } = await call("datasets", { method: "POST", body });
      keepUpload(dataset, files);
      if (left()) return;
      remember(link("upload", { correct: dataset })); // so that Back leads to what was sent
      go(link(`datasets/${dataset}`));
    } catch (error) {
      if (left()) return;
      if (!placeFaults(form, error.errors ?? [])) throw error;
      fill(report);
    }
  }

  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, upload);
  };
  const onreset = () => {
    cleared += 1;
    name.value = "";
    clearFaults(form);
    typed.clear();
    options.clear();
    followName();
    fill(report);
    fill(origin);
    remember(link("upload"));
  };
  const oninput = ({ target }) => target.ariaInvalid && setFault(target, null);
  const form = h("form.stack.narrow", { onsubmit, onreset, oninput },
    heading("Upload a dataset", "Columns and their types are worked out for you. The profile then says what was read."),
    origin,
    card("Files", "Tables may be CSV, TSV, Excel or Parquet, and may be compressed. Send a folder of Parquet parts as a zip.",
      field("Name", name, ["Letters, digits, hyphens, underscores and dots. ", existing]),
      h("div.columns", nodes, edges),
      graph,
    ),
    typed.element,
    options.element,
    report,
    h("div.row", button, h("button", { type: "reset" }, "Clear the form")),
  );

  const corrected = route.query.get("correct");
  name.value = corrected?.split("/")[0] ?? route.query.get("name") ?? "";
  followName();
  if (corrected) {
    const files = uploadOf(corrected);
    for (const [key, file] of files ?? []) choose(OWN.has(key) ? form.elements[key] : typed.add(...key.split(/\.(.*)/s, 2)), file);
    options.element.open = true;
    fill(origin, h("p.note.plain", files
      ? `These are the files of ${corrected}. Change what was wrong, and upload them again.`
      : `The browser no longer has the files of ${corrected}. Choose them again.`,
    ));
  }
  fill(root, form);
}

/** Each of these tables is sent under a field such as `nodes.user`. `add` gives the new file field. */
function typedTables() {
  const rows = h("div.stack");
  const add = (role, value = "") => {
    const file = h("input", { type: "file", name: `${role}.${value}` });
    const type = h("input", { autocomplete: "off", value, oninput: () => { file.name = `${role}.${type.value.trim()}`; } });
    file.onchange = () => { type.required = file.files.length > 0; };
    const remove = h("button.small", { type: "button", onclick: () => row.remove() }, "Remove this table");
    const row = h("div.columns", field(`Type of ${role}`, type, TYPE_HINTS[role]), h("div.stack.tight", field(`Table of ${role}`, file), h("div.row", remove)));
    rows.append(row);
    element.open = true;
    type.focus();
    return file;
  };
  const adding = (role) => h("button", { type: "button", onclick: () => add(role) }, `Add a table of ${role}`);
  const element = h("details.card", h("summary", "One table for each type of node or edge, instead"),
    h("div.stack", rows, h("div.row", Object.keys(TYPE_HINTS).map(adding))),
  );
  return { element, add, clear: () => fill(rows) };
}

function choose(input, file) {
  const chosen = new DataTransfer();
  chosen.items.add(file);
  input.files = chosen.files;
  input.dispatchEvent(new Event("change"));
}

/** A browser will not send a file that was edited after it was chosen, and blames the network. */
async function requireReadable(files) {
  for (const [field, file] of files) {
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Problem(422, CHANGED, [{ field, message: CHANGED }]);
    });
  }
}

function clearFaults(form) {
  for (const control of form.querySelectorAll("[aria-invalid]")) setFault(control, null);
}

/** Shows each fault at its field, and says whether all of them have one. */
function placeFaults(form, faults) {
  const placed = faults.map(({ field, message }) => [[...form.elements].find(({ name }) => name && name === field), message]);
  if (!placed.length || placed.some(([control]) => !control)) return false;
  for (const [control, message] of placed.toReversed()) {
    control.closest("details")?.setAttribute("open", "");
    setFault(control, message);
    control.focus();
  }
  return true;
}
