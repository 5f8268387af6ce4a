// The form that sets a cut, by a point of the trade-off or by a typed goal. The two keep in step.

import { fill, h } from "../common/dom.js";
import { field, figures, holding, select } from "../common/parts.js";
import { NOTHING, count, number, percent } from "../common/words.js";
import { makeVersion } from "./changes.js";
import { thresholdText } from "./naming.js";
import { tradeOffChart } from "./trade-off.js";

// For each goal: its title, a first value, what it means, and the point that it comes to. Points go from the highest threshold down.
const GOALS = {
  precision: ["Precision at least", 0.9, "Finds the most, while this share of the flagged nodes is of the class.", mostFound],
  recall: ["Recall at least", 0.8, "Flags the fewest, while it finds this share of the class.", (points, value) => points.find(({ recall }) => recall >= value)],
  share: ["Top share of all nodes", 0.02, "0.02 flags the top 2% of all nodes, labelled or not.", (points, value) => points.findLast(({ share_of_all }) => share_of_all <= value)],
  probability: ["Probability from", 0.5, "Flags every node with at least this probability of the class.", (points, value) => points.findLast(({ threshold }) => threshold >= Math.fround(value))],
};

/** A `notice` goes above the button. */
export function goalForm(model, tradeOff, notice, signal) {
  const { label, points, nodes, positives, threshold } = tradeOff;
  const offered = Object.keys(GOALS).slice(points.length ? 0 : 2);
  const first = threshold === null ? offered[points.length ? 1 : 0] : "probability";
  const goal = select(offered.map((key) => [key, GOALS[key][0]]), first, (key) => {
    value.value = GOALS[key][1];
    preview();
  });
  const value = h("input", { type: "number", min: 0, max: 1, step: "any", required: true, oninput: () => preview() });
  value.value = threshold === null ? GOALS[first][1] : typed(threshold);
  const [meaning, outcome, report] = [h("span"), h("div.stack.tight"), h("div")];
  const chart = points.length > 0 && tradeOffChart(tradeOff, (point) => {
    [goal.value, value.value] = ["probability", typed(point.threshold)];
    preview();
  });

  function preview() {
    const [, , text, find] = GOALS[goal.value];
    const point = find(points, value.valueAsNumber);
    fill(meaning, text);
    fill(report);
    if (!chart) return;
    chart.mark(point);
    const shown = (title, key, remark) => [title, point ? percent(point[key], 1) : NOTHING, remark];
    fill(outcome,
      figures(shown("Precision", "precision"), shown("Recall", "recall"), shown("Flags", "share_of_all", "of all nodes"),
        ["From a probability of", point ? thresholdText(goal.value === "probability" ? value.valueAsNumber : point.threshold) : NOTHING],
      ),
      !point && value.validity.valid && h("p.note.caution", { role: "status" }, outOfReach(goal.value, points)),
    );
  }

  const button = h("button.primary", "Make a version with this cut");
  const submit = () => makeVersion(model, { decision: { class: label, [goal.value]: value.valueAsNumber } }, signal);
  const onsubmit = (event) => {
    event.preventDefault();
    holding(button, report, submit);
  };
  preview();
  return h("form.choosing", { onsubmit },
    chart ? h("div.stack.tight", chart.element, h("p.hint", `On ${count(nodes, "validation node")}, of which ${number(positives)} are of the class.`))
      : h("p.no-curve.muted", "No validation node is of this class, so there is no curve."),
    h("div.stack",
      outcome,
      h("div.stack.tight", h("div.goal", field("Goal", goal), field("Value, from 0 to 1", value)), h("p.hint", meaning)),
      report,
      notice,
      h("div.row", button),
      h("p.hint", "The new version has the same weights, and its cut is checked on the test nodes. This one stays as it is."),
    ),
  );
}

/** Of the points that are precise enough, the first with the highest recall. */
function mostFound(points, precision) {
  const allowed = points.filter((point) => point.precision >= precision);
  return allowed.find(({ recall }) => recall === allowed.at(-1).recall);
}

function outOfReach(goal, points) {
  if (goal === "probability") return `No validation node has so high a probability. The highest is ${thresholdText(points[0].threshold)}.`;
  if (goal === "share") return `The curve starts at a share of ${percent(points[0].share_of_all, 2)}, so it cannot show a smaller one.`;
  const best = mostFound(points, Math.max(...points.map(({ precision }) => precision)));
  return `No point of the curve reaches that. The highest precision is ${Math.floor(1000 * best.precision) / 1000}, with a recall of ${percent(best.recall, 1)}.`;
}

/** The fewest digits that give the same threshold in single precision, in which it is applied. */
function typed(threshold) {
  const candidates = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((digits) => +threshold.toPrecision(digits));
  return candidates.find((candidate) => Math.fround(candidate) === threshold) ?? threshold;
}
