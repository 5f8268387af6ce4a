// The form that submits a job: a dataset, a preset to start from, and the spec itself.

import { go, link, remember, setTitle } from "../common/address.js";
import { Problem, call, everyPage, pause } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { card, field, heading, holding, select } from "../common/parts.js";
import { markSubmitted, saveDraft, savedDraft, textAsTyped } from "./draft.js";
import { Editor } from "./editor.js";
import { datasetOf, modelNameOf, withDataset, writeSpec } from "./spec-text.js";

const MODELS_SECONDS = 3; // the form waits no longer for MLflow, as jobs are accepted without it

export async function show(root, route, signal) {
  setTitle("Train");
  const source = route.query.get("job");
  const models = everyPage("models", ["models"], signal).then((page) => page.models, () => null);
  const [{ presets }, { datasets, built_in }, job] = await Promise.all([
    call("presets", { signal }),
    everyPage("datasets", ["datasets"], signal),
    source && call(`jobs/${encodeURIComponent(source)}`, { signal }),
    Promise.race([models, pause(MODELS_SECONDS, signal)]),
  ]);
  if (job && job.kind !== "train") throw new Problem(409, `Job ${job.id} did not train, so it has no spec to edit.`);
  const names = [...new Set([...datasets.map(({ name }) => name), ...built_in])];
  let [draft, opening] = firstDraft(presets[0], names[0], job, route.query.get("dataset"));
  let known = null; // the models, once MLflow has answered
  remember(link("train")); // the address has done its work, and a reload must not repeat it

  const [button, report, origin, version] = [h("button.primary", "Submit"), h("div"), h("div"), h("span")];
  const serving = h("div", { role: "status" });
  const editor = new Editor((text) => update({ text, preset: null, edited: true }));
  const dataset = select([], null, (name) => replace({ text: withDataset(draft.text, name), dataset: name }));
  const radios = presets.map((preset) => h("input", { type: "radio", name: "preset", value: preset.name, onchange: () => pick(preset) }));

  function update(change) {
    draft = { ...draft, ...change };
    draft.dataset = datasetOf(draft.text) ?? draft.dataset; // which a half-typed text does not lose
    saveDraft(draft);
    fill(dataset, (names.includes(draft.dataset) ? names : [draft.dataset, ...names]).map((name) => h("option", { value: name }, name)));
    dataset.value = draft.dataset;
    const latest = datasets.find(({ name }) => name === draft.dataset);
    fill(version, latest && `This means its latest version, now ${latest.dataset}. `);
    for (const radio of radios) radio.checked = radio.value === draft.preset;
    warnOfServing();
  }

  function replace(change) {
    editor.text = change.text;
    fill(report);
    fill(origin);
    update(change);
  }

  function pick(preset) {
    if (draft.edited && !confirm("Replace the spec that you have edited with this preset?")) return update({});
    replace(fromPreset(preset, draft.dataset));
  }

  function warnOfServing() {
    const name = modelNameOf(draft.text);
    const notice = servingNotice(known?.find((model) => model.name === name));
    if ((notice?.textContent ?? "") !== serving.textContent) fill(serving, notice); // or it is spoken at every key
  }

  async function submit() {
    const sent = draft;
    editor.mark([]);
    try {
      const { id } = await call("jobs", { method: "POST", body: sent.text, headers: { "Content-Type": "application/yaml" } });
      markSubmitted(id, sent);
      if (signal.aborted) return;
      remember(link("train", { job: id })); // so that Back leads to what was sent
      go(link(`jobs/${id}`));
    } catch (error) {
      if (!error.errors?.length) throw error;
      if (!signal.aborted) editor.mark(error.errors);
    }
  }

  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, submit);
  };
  replace(draft);
  fill(origin, opening && h("p.note.plain", h("span", opening)));
  models.then((found) => {
    known = found;
    warnOfServing();
  });
  fill(root, h("form.stack", { onsubmit },
    heading("Train a model", "Pick a dataset and a preset. Then submit it as it is, or change the spec first."),
    origin,
    h("div.train",
      h("div.card.stack",
        field("Dataset", dataset, [version, "You can also ", h("a", { href: link("upload") }, "upload your own"), "."]),
        h("fieldset.stack.tight", h("legend", "Preset"), presets.map(({ title, summary }, place) =>
          h("label.choice", radios[place], h("span", h("strong", title), h("span.hint", summary))),
        )),
      ),
      card("Spec", ["The same YAML that ", h("code", "gcensor submit"), " takes. Only the dataset is required."],
        editor.element, serving, report, h("div.row", button),
      ),
    ),
  ));
}

function fromPreset({ name, yaml }, dataset) {
  return { text: withDataset(yaml, dataset), dataset, preset: name, edited: false };
}

/** The draft to open with, and a sentence if the address has changed it. */
function firstDraft(preset, usual, job, wanted) {
  const saved = savedDraft();
  if (job && (!saved.edited || confirm("Replace the spec that you have edited with that of this job?"))) {
    const draft = { text: textAsTyped(job.id) ?? writeSpec(job.spec), dataset: job.spec.dataset };
    return [draft, ["This is the spec of job ", h("a", { href: link(`jobs/${job.id}`) }, job.id), `, which trained on ${job.datasets.join(", ")}.`]];
  }
  if (saved.text === undefined) return [fromPreset(preset, wanted || saved.dataset || usual)];
  if (!wanted || wanted === saved.dataset) return [saved];
  const draft = { ...saved, text: withDataset(saved.text, wanted), dataset: wanted };
  return [draft, !saved.preset && `Your draft is kept, but its dataset is now ${wanted}, not ${saved.dataset}.`];
}

/** Without a champion, a name serves the best model of its latest job. */
function servingNotice(model) {
  if (!model || model.versions.some(({ aliases }) => aliases.includes("champion"))) return null;
  const { name, serving } = model;
  return h("p.note.caution", h("span",
    h("strong", `This job will change what “${name}” serves.`),
    ` That name has no champion, so it serves the best model of its latest job, now ${serving}. To keep that one, `,
    h("a", { href: link(`models/${serving}`) }, "promote it"), " first, or give the spec another ", h("code", "name"), ".",
  ));
}
