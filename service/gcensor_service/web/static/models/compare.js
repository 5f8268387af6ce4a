// Two versions on the same nodes: the champion, and the challenger that may replace it.

import { go, link, remember, setTitle } from "../common/address.js";
import { call, everyPage, latestOnly } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, awaited, badge, card, empty, figures, folded, heading, prose, select, table, warnings } from "../common/parts.js";
import { NOTHING, figure, gapText, metricName, number, settingText } from "../common/words.js";
import { promote } from "./changes.js";
import { interval } from "./cut.js";
import { CHAMPION, modelLink, stepOf } from "./naming.js";

const SIDES = { champion: "Champion", challenger: "Challenger" };
const FIRST = 16; // metrics, which is enough for all those of two classes
const LOWER_IS_BETTER = ["loss", "calibration_error"];

export async function show(root, route, signal) {
  setTitle("Compare");
  const { models } = await everyPage("models", ["models"], signal);
  if (models.flatMap(({ versions }) => versions).length < 2) {
    return fill(root, empty("Nothing to compare yet", "A comparison needs two versions.", h("a.button.primary", { href: link("train") }, "Train a model")));
  }
  const [pickers, outcome, newSignal] = [h("div.row.roomy.sides-picked"), h("div"), latestOnly(signal)];
  fill(root, heading("Compare two versions", "Both run on the challenger's dataset, and are judged on the labelled nodes that neither has learnt from."), pickers, outcome);

  function update({ query }) {
    const pair = pairIn(query, models);
    remember(link("compare", pair));
    refill(pickers,
      Object.keys(SIDES).map((side) => picker(side, pair, models)),
      h("a.button", { href: link("compare", { champion: pair.challenger, challenger: pair.champion }), "data-key": "swap" }, "Swap"),
    );
    const asking = newSignal();
    if (!pair.challenger || pair.champion === pair.challenger) return fill(outcome, h("p.note.plain", "Choose two different versions."));
    const compared = async () => report(await call("comparisons", { query: { models: `${pair.champion},${pair.challenger}` }, signal: asking }), models);
    fill(outcome, awaited(compared, asking, "Running both on the same nodes…"));
  }
  update(route);
  return update;
}

/** By default, what a name serves against its latest other version. */
function pairIn(query, models) {
  const named = (query.get("champion") ?? query.get("challenger"))?.split("/")[0];
  const model = models.find(({ name }) => name === named) ?? models.find(({ versions }) => versions.length > 1) ?? models[0];
  const champion = query.get("champion") ?? model.serving;
  return { champion, challenger: query.get("challenger") ?? model.versions.findLast((version) => version.model !== champion)?.model };
}

function picker(side, pair, models) {
  const choices = models.flatMap(({ versions }) => versions.toReversed().map((version) =>
    [version.model, [version.model, `${stepOf(version, versions).join(" ").toLowerCase()} ${version.dataset}`, ...version.aliases].join(" · ")],
  ));
  const wanted = pair[side] ?? "";
  if (!choices.some(([model]) => model === wanted)) choices.unshift([wanted, wanted || "Choose one…"]);
  const choose = (model) => go(link("compare", { ...pair, [side]: model }));
  return h("label.inline", SIDES[side], select(choices, wanted, choose, { "data-key": side }));
}

function report(comparison, models) {
  const { verdict, better, nodes, left_out, dataset, metrics, settings } = comparison;
  const title = better ? `${comparison[better]} is better` : nodes ? "No clear winner" : "They cannot be compared";
  return [
    h("section.card.stack",
      h("div.heading", h("h2.outcome", title), promotion(comparison, models)),
      h("p.finding", prose(verdict)),
      figures(
        ["Nodes judged", number(nodes), "that neither trained or validated on"],
        ["Labelled nodes left out", number(left_out)],
        ["Dataset", dataset],
      ),
    ),
    warnings(comparison.warnings),
    metrics.length > 0 && card("Metrics", "Each difference is the challenger's less the champion's, with its paired 95% interval. A band that crosses the line leaves it open.",
      folded(metrics, FIRST, (shown) => h("div.stacking.paired", table("Metrics", metricColumns(comparison), shown))),
    ),
    card("Settings that differ", !settings.length && "None. They were trained alike, on the same dataset.",
      settings.length > 0 && h("div.stacking.paired", table("Settings that differ", [
        ["Setting", ({ setting }) => h("code", setting)],
        ...Object.keys(SIDES).map((side) => [`${SIDES[side]} ${comparison[side]}`, (row) => (row[side] === null ? NOTHING : settingText(row[side]))]),
      ], settings)),
    ),
  ];
}

function metricColumns(comparison) {
  const reach = ({ low, high, difference }) => Math.max(-low, high, Math.abs(difference));
  const widest = Math.max(...comparison.metrics.filter(({ metric }) => metric !== "loss").map(reach));
  // All but the loss are between 0 and 1, and share one scale.
  const band = (row) => {
    const half = (row.metric === "loss" ? reach(row) : widest) || 1;
    const [low, value, high] = [row.low, row.difference, row.high].map((gap) => 0.5 + gap / half / 2);
    return h("div.around-zero", interval(low, value, high, row.better ?? "open"));
  };
  const named = ({ metric }) => [
    h(metric === comparison.metric ? "strong" : "span", metricName(metric)),
    LOWER_IS_BETTER.includes(metric) && h("span.hint", " lower is better"),
  ];
  return [
    ["Metric", named],
    ...Object.keys(SIDES).map((side) => [`${SIDES[side]} ${comparison[side]}`, (row) => figure(row[side], row.metric), "number"]),
    ["Difference", ({ metric, difference, low, high }) => [gapText(difference, metric), h("span.muted", ` (${gapText(low, metric)} to ${gapText(high, metric)})`)], "number"],
    [h("span.unseen", "Interval"), band],
    ["Better", ({ better }) => (better ? badge(better, better === "challenger" ? "succeeded" : "failed") : h("span.muted.unclear", "unclear"))],
  ];
}

/** A button for each side that is not yet the champion of its name. */
function promotion(comparison, models) {
  const [element, failed] = [h("div.stack.tight"), h("div")];
  const offer = (side) => {
    const model = comparison[side];
    const owner = models.find(({ name }) => name === model.split("/")[0]);
    if (owner?.versions.find((version) => version.model === model)?.aliases.includes(CHAMPION)) {
      return h("span.muted", modelLink(model), " is the champion");
    }
    return action(comparison.better === side ? "button.primary" : "button", `Promote ${model}`, failed, async () => {
      Object.assign(owner ?? {}, await promote(model));
      draw();
    });
  };
  const draw = () => refill(element, h("div.row.roomy", Object.keys(SIDES).map(offer)), failed);
  draw();
  return element;
}
