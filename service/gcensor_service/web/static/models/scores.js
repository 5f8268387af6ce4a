// How one version predicts on its test nodes.

import { h } from "../common/dom.js";
import { card, table } from "../common/parts.js";
import { BASELINES, MAIN_METRICS, count, figure, metricName, settings } from "../common/words.js";

export function scoresCard({ metric: lead, test, test_nodes: nodes, baselines, chosen, drift, parent }) {
  const known = [...new Set([lead, ...MAIN_METRICS])].filter((metric) => metric in test);
  if (!known.length) return card("Predictions", "This version has no labelled nodes that it has not learnt from, so it has no metrics.");
  const stress = (metric, text) => (metric === lead ? h("strong", text) : text);
  const column = (title, found) => [title, (metric) => stress(metric, figure(found[metric], metric)), "number"];
  const simpler = BASELINES.filter(([name]) => baselines[name]);
  const which = `On ${nodes ? count(nodes, "test node") : "test nodes"}${drift ? ", the labelled ones that it never learnt from" : ""}`;
  return card("Predictions",
    [which, simpler.length > 0 && ", beside simpler models on the same split", ".", !parent && ` It was picked by ${metricName(lead)}.`],
    h(simpler.length ? "div.stacking.scores" : "div", table("Predictions", [
      ["Metric", (metric) => stress(metric, metricName(metric))],
      column("This version", test),
      ...simpler.map(([name, title]) => column(title, baselines[name])),
    ], known)),
    settings(chosen) && h("p.hint", `Left to gcensor: ${settings(chosen)}`),
  );
}
