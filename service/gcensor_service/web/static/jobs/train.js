// The form that submits a job: a dataset, a preset to start from, and the spec itself.

import { go, link, setTitle } from "../common/address.js";
import { call, everyPage } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { card, field, heading, holding, select } from "../common/parts.js";
import { Editor } from "./editor.js";

const DRAFT = "gcensor.draft";
const DATASET_LINE = /^dataset:[ \t]*["']?([^"'#\s]*).*$/m;

export async function show(root, route, signal) {
  setTitle("Train");
  const [{ presets }, { datasets, built_in }] = await Promise.all([
    call("presets", { signal }),
    everyPage("datasets", ["datasets"], signal),
  ]);
  const wanted = route.query.get("dataset");
  const names = [...new Set([wanted, ...datasets.map(({ name }) => name), ...built_in].filter(Boolean))];
  const editor = new Editor((text) => {
    sessionStorage.setItem(DRAFT, text); // so that a look at another screen loses nothing
    dataset.value = text.match(DATASET_LINE)?.[1];
    for (const radio of form.elements.preset) radio.checked = false;
  });
  const dataset = select(names, names[0], (name) => {
    editor.text = withDataset(editor.text, name);
    if (sessionStorage.getItem(DRAFT)) sessionStorage.setItem(DRAFT, editor.text);
  });
  const draft = sessionStorage.getItem(DRAFT);
  const choices = presets.map(({ name, title, summary, yaml }, place) => {
    const onchange = () => {
      radio.checked = !sessionStorage.getItem(DRAFT) || confirm("Replace the spec that you have edited with this preset?");
      if (!radio.checked) return;
      editor.text = withDataset(yaml, dataset.value || names[0]);
      sessionStorage.removeItem(DRAFT);
    };
    const radio = h("input", { type: "radio", name: "preset", value: name, checked: !draft && !place, onchange });
    return h("label.choice", radio, h("span", h("strong", title), h("span.hint", summary)));
  });
  editor.text = draft && !wanted ? draft : withDataset(draft ?? presets[0].yaml, names[0]);
  dataset.value = editor.text.match(DATASET_LINE)?.[1];

  const [button, report] = [h("button.primary", "Submit"), h("div")];
  const submit = async () => {
    editor.mark([]);
    try {
      const job = await call("jobs", { method: "POST", body: editor.text, headers: { "Content-Type": "application/yaml" } });
      sessionStorage.removeItem(DRAFT);
      if (!signal.aborted) go(link(`jobs/${job.id}`));
    } catch (error) {
      if (!error.errors?.length) throw error;
      if (!signal.aborted) editor.mark(error.errors);
    }
  };
  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, submit);
  };
  const form = h("form.stack", { onsubmit },
    heading("Train a model", "Pick a dataset and a preset. Then submit it as it is, or change the spec first."),
    h("div.train",
      h("div.card.stack",
        field("Dataset", dataset, ["Or ", h("a", { href: link("upload") }, "upload your own"), "."]),
        h("fieldset.stack.tight", h("legend", "Preset"), choices),
      ),
      card("Spec", ["The same YAML that ", h("code", "gcensor submit"), " takes. Only the dataset is required."],
        editor.element, report, h("div.row", button),
      ),
    ),
  );
  fill(root, form);
}

function withDataset(yaml, name) {
  // YAML would read names such as 2024 and no as a number and a truth value.
  const plain = /^[a-z][\w./-]*$/i.test(name) && !/^(true|false|yes|no|on|off|null)$/i.test(name);
  const line = `dataset: ${plain ? name : JSON.stringify(name)}`;
  return DATASET_LINE.test(yaml) ? yaml.replace(DATASET_LINE, () => line) : `${line}\n${yaml}`;
}
