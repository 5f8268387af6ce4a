// An entry of the reasons or of the importance, by its column and whose that is.

import { h } from "./dom.js";

const OWNERS = { neighbours: "of its neighbours", edges: "on its edges" };

export function columnName({ column, of, kind }) {
  const owned = kind === "column" || kind === "labels" || (kind === "count" && of === "neighbours"); // the others' names say whose
  return h("span", kind === "edges" && h("span.hint", "neighbours: "), h("bdi.name", column), owned && of in OWNERS && h("span.hint", ` ${OWNERS[of]}`));
}
