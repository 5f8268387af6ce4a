// A model's quality report: whether its explanations can be trusted.

import { lineChart, plainPercent } from "../common/chart.js";
import { h } from "../common/dom.js";
import { badge, bar, card, figures, table } from "../common/parts.js";
import { count, percent } from "../common/words.js";

const RANKINGS = { probability: "By probability", gradient: "By the model's gradient", random: "At random" };
const HALF = 0.5;
const STANDARD_ERRORS = 2; // by which a ranking must beat chance

/** A `word`, a badge's `tone`, and the `reason` in a sentence. */
export function judgement(quality) {
  if (quality?.scorer?.collapsed) {
    const reason = "The scorer treats nearly all edges alike, so probabilities and views say little. Go by effect, or train again.";
    return { word: "Collapsed", tone: "failed", reason };
  }
  if (!quality?.faithfulness) {
    return { word: "Not tested", tone: "queued", reason: "No test node has four edges, or the model uses none." };
  }
  const { nodes, shares, rankings } = quality.faithfulness;
  const [ours, chance] = [rankings.probability ?? rankings.gradient, rankings.random].map(({ flip }) => flip[shares.indexOf(HALF)]);
  const error = Math.sqrt((ours * (1 - ours) + chance * (1 - chance)) / nodes);
  const reason = `Removing the top half of a node's edges changes ${percent(ours, 1)} of the predictions. ` +
    `Removing a random half changes ${percent(chance, 1)}.`;
  return ours - chance > STANDARD_ERRORS * error
    ? { word: "Better than chance", tone: "succeeded", reason }
    : { word: "Not clearly better than chance", tone: "pruned", reason };
}

export function qualityReport(quality) {
  const { word, tone, reason } = judgement(quality);
  const { scorer, faithfulness, edge_auc } = quality ?? {};
  return [
    card(["Explanation quality ", badge(word, tone)], [reason, faithfulness && ` Measured on ${count(faithfulness.nodes, "test node")}.`],
      faithfulness && h("div.columns",
        curve(faithfulness, "flip", "Are the top edges needed?", "Predictions that change without them. Higher is better.", "removed"),
        curve(faithfulness, "hold", "Are the top edges enough?", "Predictions that stay with only them. Higher is better.", "kept"),
      ),
    ),
    h("div.columns", scorer && scorerHealth(scorer), edge_auc && knownEdges(edge_auc)),
  ];
}

function curve({ shares, rankings }, measure, title, meaning, verb) {
  const lines = Object.entries(rankings).map(([name, curves]) => ({ name: RANKINGS[name] ?? name, xs: shares, ys: curves[measure] }));
  const xLabel = `Share of a node's own edges ${verb}`;
  return h("div.stack.tight", h("div", h("h3", title), h("p.hint", meaning)),
    lineChart({ title, xLabel, lines, formatX: plainPercent, formatY: plainPercent }),
  );
}

function scorerHealth({ kept, spread }) {
  return card("The scorer", "A sound one keeps some edges and drops others.", figures(
    ...kept.map((share, hop) => [`Kept at hop ${hop + 1}`, percent(share), "in the positive view"]),
    ["Spread", spread.toFixed(2), "of the probabilities"],
  ));
}

function knownEdges({ nodes, probability, effect, low_degree, nearness }) {
  const rows = [
    ["Probability", probability],
    ["Size of the effect", effect],
    ["Control: few neighbours", low_degree],
    ["Control: near the node", nearness],
  ];
  return card("Against the known causal edges", `On ${count(nodes, "node")}. An AUC of 1 finds them all, and 0.5 is chance.`,
    table("Against the known causal edges", [
      ["Ranked by", ([name]) => name],
      ["AUC", ([, auc]) => h("div.measured", h("span", auc.toFixed(2)), bar(auc))],
    ], rows.filter(([, auc]) => auc !== null)),
  );
}
