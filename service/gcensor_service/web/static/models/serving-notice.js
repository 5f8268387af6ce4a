// Without a champion, a name serves its latest job's model. A form that makes a version says so first.

import { fill, h } from "../common/dom.js";
import { action } from "../common/parts.js";
import { promote } from "./changes.js";
import { CHAMPION } from "./naming.js";

export function servingNotice(model) {
  const { name, serving, versions } = model;
  if (versions.some(({ aliases }) => aliases.includes(CHAMPION))) return null;
  const [element, report] = [h("div.stack.tight"), h("div")];
  const keep = async () => {
    Object.assign(model, await promote(serving));
    fill(element, h("p.note.plain", { tabindex: -1 }, `${serving} is now the champion, so “${name}” goes on serving it.`));
    element.firstChild.focus();
  };
  fill(element,
    h("div.note.caution.serving",
      h("span", h("strong", `The new version will change what “${name}” serves.`), ` That name has no champion, so it serves its latest job's model, now ${serving}.`),
      action("button.small", `Keep ${serving} as champion`, report, keep),
    ),
    report,
  );
  return element;
}
