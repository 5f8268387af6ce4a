// Versions whose card cannot be read, or whose deletion was interrupted.

import { fill, h } from "../common/dom.js";
import { action, card, failure, prose } from "../common/parts.js";
import { deleteModel, removeAlias } from "./changes.js";

const NAMED = /^(([^/]+)\/\d+) (?:cannot be read|is being deleted)\./;
const PROTECTED = /\/aliases\/([\w-]+)\.$/;

/** `causes` are the service's sentences, which start with the version. `changed` is called after a deletion. */
export function unreadableCard(causes, changed) {
  const report = h("div");
  const row = (cause) => {
    const [, model, name] = cause.match(NAMED) ?? [];
    return h("li.heading", h("p", prose(cause)),
      model && action("button.small.danger", "Delete", report, () => remove(model, name), { "aria-label": `Delete ${model}` }),
    );
  };

  async function remove(model, name) {
    try {
      if (await deleteModel(model)) changed();
    } catch (error) {
      const alias = error.status === 409 && error.message.match(PROTECTED)?.[1];
      if (!alias) throw error;
      // No list shows this version's aliases, so this is the only place to remove one.
      const free = async () => (await removeAlias(name, alias)) && changed();
      fill(report, h("div.stack.tight", failure(error), h("div.row", action("button.small", `Remove the alias ${alias}`, report, free))));
    }
  }

  return causes.length > 0 && card("Cannot be read", "These versions do not answer.", report, h("ul.stack.tight", { "aria-label": "Cannot be read" }, causes.map(row)));
}
