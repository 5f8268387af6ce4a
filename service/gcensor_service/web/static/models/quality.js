// A model's quality report: the verdict on its explanations, and the measurements on test nodes.

import { lineChart, plainPercent } from "../common/chart.js";
import { h } from "../common/dom.js";
import { bar, card, figures, table } from "../common/parts.js";
import { verdictLine } from "../common/verdict.js";
import { count, percent } from "../common/words.js";

const RANKINGS = { probability: "By probability", gradient: "By the model's gradient", random: "At random" };

export function qualityReport(quality) {
  const { verdict, scorer, faithfulness, edge_auc } = quality ?? {};
  const unrecorded = scorer || faithfulness
    ? "This version was registered without a verdict on its explanations. Its answers on the Explain screen carry one."
    : "No verdict is recorded. If the model uses edges, its answers on the Explain screen carry one.";
  return [
    card("Explanation quality", !verdict && unrecorded,
      verdict && verdictLine(verdict),
      faithfulness && h("div.columns",
        curve(faithfulness, "flip", "Are the top edges needed?", "Predictions that change without them. Higher is better.", "removed"),
        curve(faithfulness, "hold", "Are the top edges enough?", "Predictions that stay with only them. Higher is better.", "kept"),
      ),
      faithfulness && h("p.hint", `The curves are measured on ${count(faithfulness.nodes, "test node")}.`),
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
  return card("The scorer", "How it divides the edges. A view that is empty or full is no collapse, since the verdict goes by the ranking.", figures(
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
