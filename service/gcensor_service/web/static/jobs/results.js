// A finished job's results table.

import { link } from "../common/address.js";
import { call, download, latestOnly } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, badge, card, failure, prose, select, table, warnings } from "../common/parts.js";
import { besidesVerdict, verdictLine } from "../common/verdict.js";
import { BASELINES, MAIN_METRICS, NOTHING, duration, figure, gapText, metricName, settings } from "../common/words.js";
import { pathOf, thresholdText } from "../models/naming.js";

const FORMATS = [["markdown", "Markdown", "md"], ["csv", "CSV", "csv"], ["latex", "LaTeX", "tex"]];

export function results(job, signal) {
  // The results of a job from an earlier release do not name their metric, but the job does.
  const [query, newSignal] = [{ metric: job.state === "succeeded" ? job.metric : "", baseline: "" }, latestOnly(signal)];
  const [body, report] = [h("div.stack.stacking"), h("div")];
  const path = `jobs/${job.id}/results`;
  const element = card("Results", "On test nodes: the mean and the standard deviation over seeds.", report, body);
  let verdicts = null;

  async function load(change) {
    const asking = newSignal();
    try {
      const found = await call(path, { query: Object.assign(query, change), signal: asking });
      verdicts ??= await verdictsOf(found.cells, asking);
      query.metric = found.comparison.metric;
      fill(report);
      refill(body, controls(found), resultTable(found), shortfalls(found, verdicts), notes(job, found));
    } catch (error) {
      if (error.status === 409) element.hidden = true; // it ended without any, and its error says why
      else if (!asking.aborted) fill(report, failure(error, () => load()));
    }
  }

  function controls({ cells, comparison }) {
    const known = new Set(cells.flatMap(({ test, cost }) => [...Object.keys(test), ...Object.keys(cost)]));
    const metrics = [...new Set([job.metric, ...MAIN_METRICS.filter((name) => known.has(name)), ...known])];
    const baselines = [["", "nothing"], ...comparison.standings.map(({ cell, label }) => [String(cell), label])];
    const choice = (label, key, choices) =>
      h("label.inline", label, select(choices, query[key], (value) => load({ [key]: value }), { "data-key": key }));
    const save = ([format, name, ending]) => action("button.small", name, report,
      () => download(`${job.name}-${job.id}.${ending}`, path, { query: { ...query, format } }),
      { "aria-label": `Download ${name}` },
    );
    return h("div.heading",
      h("div.row.roomy",
        choice("Metric", "metric", metrics.map((name) => [name, metricName(name)])),
        cells.length > 1 && choice("Compare with", "baseline", baselines),
      ),
      h("div.joined", FORMATS.map(save)),
    );
  }

  load();
  return element;
}

function resultTable({ cells, comparison: { metric, baseline, standings } }) {
  const varies = (key) => new Set(standings.map((standing) => standing[key])).size > 1;
  const spread = (summary) => !summary ? NOTHING : [
    figure(summary.mean, metric),
    summary.values.length > 1 && h("span.muted", ` ± ${figure(summary.std, metric).replace("%", "")}`),
  ];
  const ofCell = (read) => ({ cell }) => read(cells[cell]);
  const context = { dataset: "Dataset", split: "Split", protocol: "Protocol", encoder: "Encoder" };
  const columns = [
    ["Method", ({ label, cell }) => method(label, cells[cell])],
    ...Object.entries(context).filter(([key]) => varies(key)).map(([key, title]) => [title, (standing) => standing[key]]),
    [metricName(metric), ({ score }) => h("strong", spread(score)), "number"],
    standings.some(({ rank }) => rank) && ["Rank", ({ rank, tied }) => (rank ? `${rank}${tied ? " (tie)" : ""}` : NOTHING), "number"],
    baseline && ["Difference (95% interval)", (standing) => difference(standing, metric), "number"],
    ["On validation", ofCell(({ val }) => spread(val[metric])), "number"],
    ...BASELINES.map(([name, title]) => [title, ofCell(({ baselines }) => spread(baselines[name]?.[metric])), "number"]),
    ["Model", ofCell(({ model, deleted_model }) => !model ? deleted_model && h("span.muted", `${deleted_model}, deleted`) : h("div.row.end.model",
      h("a", { href: link(`models/${model}`) }, model),
      h("a.button.small", { href: link("explain", { model }), "aria-label": `Explain with ${model}` }, "Explain"),
    )), "number"],
  ];
  return table("Results", columns.filter(Boolean), standings);
}

function method(label, { state, error, best_params, chosen, decision, cost, device }) {
  const [, name, variant] = label.match(/^(\S*) ?(.*)$/s);
  const [searched, open] = [settings(best_params), settings(chosen)];
  return [
    h("strong", name), " ", state !== "succeeded" && badge(state, "failed"),
    h("p.hint", variant),
    searched && h("p.hint", `The search chose ${searched}`),
    open && h("p.hint", `Left to gcensor: ${open}`),
    decision && h("p.hint", "Labels a node ", h("bdi", decision.label), ` from a probability of ${thresholdText(decision.threshold)}`),
    cost.seconds && h("p.hint", `A fit took ${duration(Math.ceil(cost.seconds.mean))}`, device && ` on ${device}`),
    error && h("p.fault", prose(error)),
  ];
}

function difference({ difference: gap, is_baseline }, metric) {
  if (!gap) return is_baseline ? "baseline" : NOTHING;
  const shown = (value) => gapText(value, metric);
  return [shown(gap.mean), h("span.muted", ` (${gap.interval?.map(shown).join(" to ") ?? "one seed"})`), gap.tie && ", tie"];
}

/** By version, from the cards. If those cannot be read, a verdict that is not sound still shows among the warnings. */
async function verdictsOf(cells, signal) {
  const name = cells.find(({ model }) => model)?.model.split("/")[0];
  const versions = name ? await call(pathOf(name), { signal }).then((model) => model.versions, () => []) : [];
  signal.throwIfAborted();
  return new Map(versions.map(({ model, quality }) => [model, quality?.verdict]));
}

function shortfalls({ cells }, verdicts) {
  const whose = ({ model, deleted_model }) => cells.length > 1 && (model ?? deleted_model);
  const judged = cells.filter(({ model }) => verdicts.get(model));
  return [
    judged.length > 0 && h("div.stack.tight", judged.map((cell) => verdictLine(verdicts.get(cell.model), whose(cell)))),
    warnings(cells.flatMap((cell) =>
      besidesVerdict(cell.warnings, verdicts.get(cell.model)).map((text) => (whose(cell) ? `${whose(cell)}: ${text}` : text)),
    )),
  ];
}

function notes({ metric }, { cells }) {
  const single = cells.length > 1 && cells.every(({ seeds }) => seeds.length < 2);
  return h("p.hint", `Models were picked by ${metricName(metric)} on validation nodes. Trees are boosted trees on neighbour aggregates.`,
    single && " One seed cannot tell a better method from a lucky run. Add seeds to rank them.",
  );
}
