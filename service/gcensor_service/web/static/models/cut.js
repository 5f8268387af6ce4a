// A version's operating point, and how it does on the test nodes.

import { h } from "../common/dom.js";
import { card } from "../common/parts.js";
import { NOTHING, number, percent } from "../common/words.js";
import { goalText, thresholdText } from "./naming.js";

const RATES = [
  ["precision", "Precision", "flagged are of the class"],
  ["recall", "Recall", "of the class are flagged"],
  ["share", "Flagged", "test nodes"],
];

export function cutCard(decision) {
  const { label, threshold, test } = decision;
  const rule = ["A node is labelled ", h("strong", h("bdi", label)), " from a probability of ", h("strong", thresholdText(threshold)), `. The goal was ${goalText(decision)}.`];
  return card("The cut", null,
    h("p.finding", rule),
    test && h("dl.figures.rates", RATES.map((entry) => rate(entry, decision))),
    h("p.hint", test
      ? "These are measured on the test nodes, which had no part in setting the cut. Each band is a 95% interval. The figures from when it was set are of the validation nodes."
      : "This version has no test nodes to check the cut on."),
  );
}

function rate([key, title, counted], { test, validation }) {
  const found = test[key];
  if (!found) return h("div", h("dt", title), h("dd", NOTHING), h("dd.hint", key === "precision" ? "No test node is flagged." : "No test node is of the class."));
  const { value, low, high, count, total } = found;
  return h("div",
    h("dt", title),
    h("dd", percent(value, 1), h("span.hint", ` ${percent(low, 1)} to ${percent(high, 1)}`)),
    h("dd", interval(low, value, high)),
    h("dd.hint", `${number(count)} of ${number(total)} ${counted}`, validation?.[key] && ` · ${percent(validation[key].value, 1)} when it was set`),
  );
}

/** A band with a dot, at places from 0 to 1. */
export function interval(low, value, high, tone = "") {
  return h(`span.interval.${tone}`, { "aria-hidden": "true" },
    h("span.band", { style: { left: `${100 * low}%`, width: `${100 * (high - low)}%` } }),
    h("span.dot", { style: { left: `${100 * value}%` } }),
  );
}
