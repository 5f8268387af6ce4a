// A job that trains: its results, its curves and its fits.

import { link } from "../common/address.js";
import { poll } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { badge, card, prose, table } from "../common/parts.js";
import { count, figure, metricName, number, settings } from "../common/words.js";
import { Curves } from "./curves.js";
import { isOpen } from "./progress.js";
import { results } from "./results.js";

const MOST_FITS = 200;

export const training = {
  title: "Training",
  retry: "Continue from checkpoints",
  hasFits: true,
  counts({ progress: { trials_done, trials_total, seeds_done, seeds_total } }) {
    const part = (done, total, noun) => total > 0 && `${number(done)} of ${count(total, noun)}`;
    return [part(trials_done, trials_total, "trial"), part(seeds_done, seeds_total, "final fit")].filter(Boolean).join(", ");
  },
  actions: ({ id }) => h("a.button", { href: link("train", { job: id }), "data-key": "edit" }, "Edit the spec"),
  body,
};

function body(job, signal) {
  let started = [];
  const [outcome, listed] = [h("div"), h("div")];
  const curves = new Curves(job, (id) => nameOf(id, started), signal);
  const drawCurves = async () => {
    const open = isOpen(job);
    await curves.refresh(open);
    return open;
  };
  // Apart from the job's own polling, so that an MLflow that hangs does not hold up the progress.
  drawCurves().then((open) => open && poll(3, signal, drawCurves));

  function update(latest, fits) {
    [job, started] = [latest, [...fits.trials, ...fits.seeds]];
    // The job that continues this one has taken over its runs.
    curves.element.hidden = Boolean(job.continued_by) || (!isOpen(job) && !started.some(({ epoch }) => epoch));
    refill(listed, started.length > 0 && fitsCard(job.metric, fits, started));
    if (!isOpen(job) && !outcome.firstChild && job.state !== "cancelled") fill(outcome, results(job, signal));
  }

  return { elements: [outcome, curves.element, listed], update };
}

function fitsCard(metric, { trials, seeds }, started) {
  const key = ({ cell, params }) => JSON.stringify([cell, params]);
  const [searched, chosen] = [new Set(trials), new Set(seeds.map(key))];
  const won = (fit) => searched.has(fit) && fit.state === "succeeded" && chosen.has(key(fit));
  const columns = [
    ["Fit", ({ id }) => h("code", id)],
    ["State", (fit) => h("div.row", badge(fit.state), won(fit) && badge("winner", "positive"))],
    ["Settings", ({ params, error }) => [h("p.hint", settings(params) || "As in the spec"), error && h("p.fault", prose(error))]],
    ["Epoch", ({ epoch, epochs }) => [number(epoch), epochs > 0 && h("span.muted", ` of ${number(epochs)}`)], "number"],
    [`${metricName(metric)} on validation`, ({ val }) => figure(val[metric], metric), "number"],
  ];
  const subtitle = [
    trials.length ? `The search's trials, which compete by ${metricName(metric)}, and then a final fit of the winner for each seed.` : "A final fit for each seed.",
    started.length > MOST_FITS && ` These are the latest ${MOST_FITS}, and MLflow has them all.`,
  ];
  return card("Fits", subtitle, h("div.tall.stacking.fits", table("Fits", columns, started.slice(-MOST_FITS).reverse())));
}

function nameOf(id, fits) {
  const params = fits.find((fit) => fit.id === id)?.params ?? {};
  return [id, params["method.name"] ?? params.method?.name].filter(Boolean).join(" ");
}
