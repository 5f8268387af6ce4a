// The requests that change a model. Each that cannot be undone asks first, and gives whether it was done.

import { go, link } from "../common/address.js";
import { call, request } from "../common/api.js";
import { announce } from "../common/parts.js";
import { CHAMPION, pathOf } from "./naming.js";

export async function promote(model) {
  const [name, version] = model.split("/");
  const promoted = await call(`${pathOf(name)}/aliases/${CHAMPION}`, { method: "PUT", json: { version: Number(version) } });
  announce(`${name} now serves version ${version}.`);
  return promoted;
}

export async function removeAlias(name, alias) {
  const effect = alias === CHAMPION ? `The name “${name}” may then serve another version.` : `Requests for ${name}@${alias} will then fail.`;
  if (!confirm(`Remove the alias ${alias}? ${effect}`)) return false;
  await request(`${pathOf(name)}/aliases/${encodeURIComponent(alias)}`, { method: "DELETE" });
  announce(`The alias ${alias} is removed.`);
  return true;
}

/** `model` is `name/version`, or a name for all of its versions. */
export async function deleteModel(model) {
  const what = model.includes("/") ? `${model}, with its weights` : `every version of ${model}, with their weights`;
  if (!confirm(`Delete ${what}? This cannot be undone.`)) return false;
  await request(pathOf(model), { method: "DELETE" });
  announce(`${model} is deleted.`);
  return true;
}

/** Submits the job that makes a new version, and opens it. `json` has a `dataset`, a `decision`, or both. */
export async function makeVersion(model, json, signal) {
  const { id } = await call(`${pathOf(model)}/versions`, { json });
  if (!signal.aborted) go(link(`jobs/${id}`));
}
