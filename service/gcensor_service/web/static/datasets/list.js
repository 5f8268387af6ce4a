// The uploaded and the built-in datasets.

import { link, setTitle } from "../common/address.js";
import { everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { card, empty, heading, table } from "../common/parts.js";
import { moment, number } from "../common/words.js";

export async function show(root, _, signal) {
  setTitle("Datasets");
  const { datasets, built_in } = await everyPage("datasets", ["datasets"], signal);
  const upload = h("a.button.primary", { href: link("upload") }, "Upload a dataset");
  const counted = (title, key) => [title, (dataset) => number(dataset[key]), "number"];
  const columns = [
    ["Name", ({ name }) => h("a", { href: link(`datasets/${name}`) }, name)],
    counted("Latest version", "version"),
    counted("Nodes", "nodes"),
    counted("Edges", "edges"),
    counted("Classes", "classes"),
    counted("Labelled", "labelled"),
    ["Warnings", ({ warnings }) => warnings.length, "number"],
    ["Uploaded", ({ created_at }) => moment(created_at), "number"],
  ];
  fill(root,
    heading("Datasets", "Graphs to train on.", datasets.length > 0 && upload),
    datasets.length
      ? h("div.card.stacking", table("Datasets", columns, datasets))
      : empty("Nothing is uploaded yet", "Bring a table of nodes and a table of edges, or one graph file.", upload),
    card("Built in", "Choose one to train on it. The planted graph has known causal edges. A benchmark is downloaded on its first use.",
      h("div.row", built_in.map((dataset) => h("a.button", { href: link("train", { dataset }) }, dataset))),
    ),
  );
}
