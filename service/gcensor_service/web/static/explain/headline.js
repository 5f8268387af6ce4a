// The answer in sentences.

import { h } from "../common/dom.js";
import { badge } from "../common/parts.js";
import { besideThreshold, chance, count, number } from "../common/words.js";
import { viewLink } from "../models/naming.js";
import { className, labelAndChance, shortName } from "./marks.js";

const PARTS = { train: "A training node", val: "A validation node", test: "A test node" };

/** `real` is the answer in the stored graph. Only that is ever called correct or misclassified. `cut` is the model's, if it has one. */
export function headline(answer, real, palette, cut) {
  const { node, split, nodes, prediction: { label, probabilities }, what_if: whatIf } = answer;
  const known = nodes[0].label;
  const judged = known === label ? badge("Correct", "succeeded") : badge("Misclassified", "failed");
  return [
    h("h1", whatIf && [badge("What-if", "supposed"), " "],
      "Node ", h("bdi", node), whatIf ? " would be predicted " : " is predicted ",
      className(label, palette), " ", h("span.muted", chance(probabilities[label])),
    ),
    h("p.muted",
      whatIf ? h("strong.real", "The real prediction is ", labelAndChance(real.prediction, palette), ". ") : known !== null && [judged, " "],
      PARTS[split] ?? "A node",
      known === null ? " without a label. " : [", labelled ", shortName(known, palette), ". "],
      neighbours(real),
    ),
    cut && ruling(cut, answer, palette),
  ];
}

function ruling({ label, threshold }, { model, prediction: { probabilities } }, palette) {
  // The rounded threshold must leave the node on the side where it is.
  const [own, flagged] = [probabilities[label], probabilities[label] >= threshold];
  const shown = [4, 6, 9].map((digits) => +threshold.toPrecision(digits)).find((rounded) => own >= rounded === flagged) ?? threshold;
  return h("p.muted.ruling", h("a", { href: viewLink(model, "cut") }, "A cut"), " decides the label: ", shortName(label, palette),
    ` needs a probability of at least ${shown}, and this node has ${besideThreshold(own, shown)}.`,
  );
}

function neighbours({ edges, neighbours: total }) {
  const covered = edges.filter((edge) => edge.hop === 1).length;
  return covered < total
    ? `This explanation covers ${number(covered)} of its ${count(total, "neighbour")}.`
    : `It has ${total ? count(total, "neighbour") : "no neighbours"}.`;
}
