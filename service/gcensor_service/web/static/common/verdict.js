// The service's one verdict on a version's explanations, in the same form wherever it appears.

import { h } from "./dom.js";
import { badge, prose } from "./parts.js";

const FINDINGS = {
  sound: ["Sound", "succeeded"],
  edges_do_not_matter: ["Edges do not matter", "pruned"],
  collapsed: ["Collapsed", "failed"],
  unchecked: ["Unchecked", "pruned"],
};

export const verdictBadge = ({ finding }) => badge(...FINDINGS[finding]);

/** `whose` names the version, where several are shown together. */
export function verdictLine(verdict, whose) {
  return h("p.verdict", { "data-finding": verdict.finding }, verdictBadge(verdict), h("span", whose && `${whose}: `, prose(verdict.sentence)));
}

/** A verdict that is not sound is also among the warnings, and should be read only once. */
export const besidesVerdict = (sentences, verdict) => sentences.filter((text) => text !== verdict?.sentence);
