// What was read from a dataset's files.

import { link, setTitle } from "../common/address.js";
import { call, everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { bar, card, figures, heading, table, warnings } from "../common/parts.js";
import { count, moment, number, percent } from "../common/words.js";
import { uploadOf } from "./last-upload.js";
import { optionText } from "./options.js";
import { deleteButton, versionsCard } from "./versions.js";

const MOST_ROWS = 200;
const ROLES = {
  id: "Node id",
  label: "Label",
  split: "Split",
  time: "Node time",
  source: "Source of an edge",
  target: "Target of an edge",
  edge_type: "Edge type",
  edge_time: "Edge time",
};

export async function show(root, route, signal) {
  const [profile, { versions }] = await Promise.all([
    call(`datasets/${route.name}`, { signal }),
    everyPage(`datasets/${route.name.split("/")[0]}/versions`, ["versions"], signal),
  ]);
  const { name, dataset, version, created_at } = profile;
  const [latest, report] = [versions.at(-1), h("div")];
  setTitle(dataset);
  fill(root,
    heading(name, [
      `Version ${version}, uploaded ${moment(created_at)}`,
      latest.version > version && [". The latest is ", h("a", { href: link(`datasets/${latest.dataset}`) }, latest.dataset), "."],
    ],
      deleteButton(name, versions, report),
      uploadOf(dataset) && h("a.button", { href: link("upload", { correct: dataset }) }, "Correct this upload"),
      h("a.button", { href: link("upload", { name }) }, "Upload a new version"),
      h("a.button.primary", { href: link("train", { dataset }) }, "Train on it"),
    ),
    report,
    h("div.card", figures(
      ["Nodes", number(profile.nodes)],
      ["Edges", number(profile.edges)],
      ["Features", number(profile.features)],
      ["Classes", number(profile.classes)],
      ["Labelled", number(profile.labelled), `${percent(profile.labelled / profile.nodes)} of the nodes`],
      ["Homophily", percent(profile.homophily), "of edges stay in a class"],
    )),
    warnings(profile.warnings),
    h("div.columns",
      h("div.stack", classes(profile), types("Node types", "Nodes", profile.node_types), structure(profile)),
      h("div.stack", features(profile), edges(profile), types("Edge types", "Edges", profile.edge_types), roles(profile), reading(profile)),
    ),
    versionsCard(profile, versions),
  );
}

function classes({ class_counts, labelled, split_counts }) {
  const rows = Object.entries(class_counts).sort((a, b) => b[1] - a[1]);
  const parts = Object.entries(split_counts ?? {}).map(([part, nodes]) => `${number(nodes)} ${part}`);
  return card("Classes", split_counts && `Its own split has ${parts.join(", ")} nodes.`, longTable("Classes", [
    ["Class", ([name]) => h("bdi", name)],
    ["Share", ([, nodes]) => h("div.measured", h("span", percent(nodes / labelled, 1)), bar(nodes / labelled))],
    ["Nodes", ([, nodes]) => number(nodes), "number"],
  ], rows));
}

function types(title, counted, counts) {
  const columns = [["Type", ([name]) => h("bdi", name)], [counted, ([, value]) => number(value), "number"]];
  const rows = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  return rows.length > 0 && card(title, null, longTable(title, columns, rows));
}

function features({ feature_columns, features }) {
  if (feature_columns.length) return card("Features", null, columnTable("Features", feature_columns));
  return card("Features", features ? "They came as a matrix, without names." : "The nodes have none, so a model learns from edges and known labels alone.");
}

function edges({ direction, edge_times, edge_columns }) {
  const times = edge_times ? ` Their times run from ${edge_times.first} to ${edge_times.last}.` : "";
  return card("Edge data", direction + times, edge_columns.length > 0 && columnTable("Edge columns", edge_columns));
}

function columnTable(label, columns) {
  return longTable(label, [
    ["Column", ({ column }) => h("bdi", column)],
    ["Read as", ({ kind }) => kind],
    ["Missing", ({ missing }) => number(missing), "number"],
    ["Features", ({ width }) => number(width), "number"],
  ], columns);
}

function roles({ columns, left_out }) {
  const used = Object.entries(columns).filter(([, column]) => column !== null).map(([role, column]) => [column, ROLES[role]]);
  const rows = [...used, ...left_out.map(({ column, reason, of }) => [column, `Left out of the ${of}: ${reason}`])];
  const shown = [["Column", ([column]) => h("bdi", column)], ["Used as", ([, use]) => use]];
  return rows.length > 0 && card("Other columns", null, longTable("Other columns", shown, rows));
}

function reading({ options, kept_options }) {
  const columns = [
    ["Option", ([key]) => h("code", key)],
    ["Value", ([key, value]) => [h("bdi", optionText(value)), kept_options.includes(key) && h("span.hint", " (kept from the version before)")]],
  ];
  const rows = Object.entries(options);
  return rows.length > 0 && card("Reading options", "The next version keeps these, unless you change them.", table("Reading options", columns, rows));
}

function structure(profile) {
  const rows = [
    ["Edges as listed", profile.edge_rows],
    ["Left out: an end is not a node", profile.dangling_edges],
    ["Left out: from a node to itself", profile.self_edges],
    ["Between two nodes that were listed before", profile.repeated_edges],
    ["Repeats, which run as an earlier edge does", profile.parallel_edges],
    ["Nodes without edges", profile.isolated_nodes],
    ["Hubs", profile.hubs],
    ["The most edges at one node", profile.max_degree],
  ];
  const hubs = profile.top_hubs.map(({ node, degree }, i) => [i > 0 && ", ", h("bdi", node), ` (${count(degree, "edge")})`]);
  return card("Structure", hubs.length > 0 && ["The largest hubs: ", hubs],
    table("Structure", [["What", ([what]) => what], ["Count", ([, value]) => number(value), "number"]], rows),
  );
}

function longTable(label, columns, rows) {
  const more = rows.length - MOST_ROWS;
  return [h("div.tall", table(label, columns, rows.slice(0, MOST_ROWS))), more > 0 && h("p.hint", `And ${number(more)} more.`)];
}
