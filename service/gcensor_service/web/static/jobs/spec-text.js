// Reads and changes a spec that is still YAML text. The service alone judges whether it is valid.

import { COLLECTION_STYLE, dump, load, visit } from "../vendor/js-yaml/js-yaml.esm.min.js";

const DATASET_LINE = /^dataset:.*?(?=[ \t]+#|$)/m;

/** Its settings, or null while the text is no YAML mapping. */
export function readSpec(text) {
  try {
    const spec = load(text);
    return spec?.constructor === Object ? spec : null;
  } catch {
    return null;
  }
}

export function writeSpec(spec) {
  const listsOnOneLine = (node) => {
    if (node.kind === "sequence" && node.items.every(({ kind }) => kind === "scalar")) node.style = COLLECTION_STYLE.FLOW;
  };
  return dump(spec, { lineWidth: -1, transform: (documents) => visit(documents, listsOnOneLine) });
}

export function datasetOf(text) {
  return asName(readSpec(text)?.dataset);
}

/** Where it can, it changes one line, and so keeps the comments. */
export function withDataset(text, dataset) {
  const [line, spec] = [writeSpec({ dataset }).trim(), readSpec(text)];
  const changed = DATASET_LINE.test(text) ? text.replace(DATASET_LINE, () => line) : `${line}\n${text}`;
  return !spec || datasetOf(changed) === dataset ? changed : writeSpec({ ...spec, dataset });
}

/** The name that the job's models will get: the spec's own, or that of its first cell's dataset. */
export function modelNameOf(text) {
  const spec = readSpec(text);
  return asName(spec?.name) ?? asName(spec?.grid?.dataset?.[0] ?? spec?.dataset)?.split("/")[0];
}

function asName(value) {
  return ["string", "number"].includes(typeof value) && value !== "" ? String(value) : undefined;
}
