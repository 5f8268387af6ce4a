// The form that submits a scoring job.

import { go, link, remember, setTitle } from "../common/address.js";
import { call, everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { empty, field, heading, holding, select } from "../common/parts.js";
import { FORMATS } from "./scoring.js";

export async function show(root, route, signal) {
  setTitle("Score");
  const { models } = await everyPage("models", ["models"], signal);
  if (!models.length) {
    return fill(root, empty("No models yet", "Scoring needs a trained model.", h("a.button.primary", { href: link("train") }, "Train a model")));
  }
  const versions = models.flatMap(({ serving, versions }) =>
    versions.toReversed().map(({ model, dataset }) => [model, `${model}, on ${dataset}${model === serving ? " (serving)" : ""}`]),
  );
  const wanted = route.query.get("model") || models[0].serving;
  if (!versions.some(([model]) => model === wanted)) versions.unshift(wanted); // the service says if there is none
  const model = select(versions, wanted, (chosen) => remember(link("score", { model: chosen })));
  const format = select(Object.entries(FORMATS), "csv");
  const embeddings = select([["", "Leave them out"], ["yes", "Include them"]], "");
  const reasons = select([["", "Leave them out"], ["yes", "Include them"]], "");
  const edges = h("input", { type: "number", min: 0, max: 100, value: 0, required: true });
  const [button, report] = [h("button.primary", "Score"), h("div")];

  const submit = async () => {
    const json = { format: format.value, embeddings: Boolean(embeddings.value), top_edges: edges.valueAsNumber, reasons: Boolean(reasons.value) };
    const { id } = await call(`models/${encodeURIComponent(model.value)}/batch`, { json });
    if (!signal.aborted) go(link(`jobs/${id}`));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, submit);
  };
  fill(root, h("form.stack.narrow", { onsubmit },
    heading("Score all nodes", "A job writes one file, with the model's label and probabilities for each node of its dataset."),
    h("div.card.columns",
      field("Model", model),
      field("Format", format),
      field("Embeddings", embeddings, "The vector of numbers that the model computes for each node."),
      field("Top edges", edges, "How many of the edges that explain each node to list. Any number above 0 is much slower."),
      field("Reasons", reasons, "Why each node got its label, in a few sentences and by column. They are much slower too."),
    ),
    report,
    h("div.row", button),
  ));
}
