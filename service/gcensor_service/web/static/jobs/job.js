// One job: live while it runs, and its results when it has ended.

import { go, link, setTitle } from "../common/address.js";
import { call, download, everyPage, poll, request } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, badge, card, failure, heading, outside, table } from "../common/parts.js";
import { NOTHING, figure, metricName, moment, number, settings } from "../common/words.js";
import { Curves } from "./curves.js";
import { elapsed, isOpen, progressOf } from "./progress.js";
import { results } from "./results.js";

const MOST_FITS = 200;
const fitColumns = (metric) => [
  ["Fit", ({ id }) => h("code", id)],
  ["State", ({ state }) => badge(state)],
  ["Settings", ({ params, error }) => [h("p.hint", settings(params) || "As in the spec"), error && h("p.fault", error)]],
  ["Epoch", ({ epoch }) => number(epoch), "number"],
  [`${metricName(metric)} on validation`, ({ val }) => figure(val[metric], metric), "number"],
];

export async function show(root, route, signal) {
  const path = `jobs/${encodeURIComponent(route.name)}`;
  let job = await call(path, { signal });
  let stopping = false;
  let started = []; // the fits
  const trains = job.kind === "train";
  const [head, report, status, outcome, fits] = [h("div"), h("div"), h("div"), h("div"), h("div")];
  const curves = new Curves(job.id, (id) => nameOf(id, started), signal);

  const cancel = async () => {
    job = await call(`${path}/cancel`, { method: "POST" });
    stopping = true;
    tell();
  };
  const retry = async () => go(link(`jobs/${(await call(`${path}/retry`, { method: "POST" })).id}`));
  const save = () => download(`${job.spec.model}-scores.${job.spec.format}`, `${path}/output`);

  let told = null;
  function tell() {
    refill(status, isOpen(job) ? progress(job, started, stopping) : job.error && h("p.note.error", { role: "alert" }, job.error));
    const news = `${job.state} ${job.mlflow_url}`;
    if (news === told) return; // or a button could be replaced in the middle of a click
    told = news;
    setTitle(`${job.name} (${job.state})`);
    refill(head, heading([job.name, " ", h("span", { role: "status" }, badge(job.state))], summary(job),
      outside("Runs in MLflow", job.mlflow_url, "a.button"),
      isOpen(job) && action("button.danger", "Cancel job", report, cancel),
      ["failed", "cancelled"].includes(job.state) && action("button", "Continue from checkpoints", report, retry),
      !trains && job.state === "succeeded" && action("button.primary", "Download the scores", report, save),
    ));
    if (trains && !isOpen(job) && !outcome.firstChild && job.state !== "cancelled") fill(outcome, results(job, signal));
  }

  async function follow() {
    if (!trains) return;
    const { metric, trials, seeds } = await everyPage(`${path}/trials`, ["trials", "seeds"], signal);
    const all = (started = [...trials, ...seeds]);
    const subtitle = all.length > MOST_FITS ? `The latest ${MOST_FITS}. MLflow has them all.` : "The search's trials, then a final fit for each seed.";
    refill(fits, all.length > 0 && card("Fits", subtitle, h("div.tall", table("Fits", fitColumns(metric), all.slice(-MOST_FITS).reverse()))));
    curves.element.hidden = !isOpen(job) && !all.some(({ epoch }) => epoch);
  }

  await follow();
  tell();
  fill(root, head, report, status, outcome, trains && curves.element, fits,
    h("details.card", h("summary", "Spec"), h("pre", JSON.stringify(job.spec, null, 2))),
    log(path, signal),
  );
  if (trains) curves.refresh(isOpen(job));
  if (!isOpen(job)) return;
  poll(1, signal, async () => {
    job = await call(path, { signal });
    await follow();
    tell();
    return isOpen(job);
  });
  // Apart, so that an MLflow that hangs does not hold up the progress.
  if (trains) poll(3, signal, async () => {
    const open = isOpen(job);
    await curves.refresh(open);
    return open;
  });
}

function summary(job) {
  return [
    job.kind === "train" ? "Training on " : `Scoring with ${job.spec.model} the ${number(job.progress.nodes_total)} nodes of `,
    `${job.datasets.join(", ")} · submitted ${moment(job.created_at)} · `,
    !isOpen(job) && job.started_at && `took ${elapsed(job)} · `,
    h("code", job.id),
    job.retry_of && [" · continues ", h("a", { href: link(`jobs/${job.retry_of}`) }, job.retry_of)],
  ];
}

function nameOf(id, fits) {
  const params = fits.find((fit) => fit.id === id)?.params ?? {};
  return [id, params["method.name"] ?? params.method?.name].filter(Boolean).join(" ");
}

function doing(job, running, share) {
  const epochs = running.map(({ epoch }) => epoch).filter(Boolean);
  if (job.waiting) return `Waiting for ${job.waiting}.`;
  if (epochs.length) return `Training, at epoch ${epochs.slice(0, 8).join(", ")}.`;
  return share === 1 ? "Saving the results." : share ? "Working." : "Starting the workers.";
}

function progress(job, fits, stopping) {
  const running = fits.filter(({ state }) => state === "running");
  const { share, text } = progressOf(job, running);
  return h("div.card.stack.tight",
    h("div.heading", h("strong", text), h("span.muted", elapsed(job) ?? NOTHING)),
    h("progress", { value: share, "aria-label": "Progress" }),
    h("p.hint", stopping ? "Stopping…" : `${doing(job, running, share)} The job goes on if you close this page.`, job.attempt > 1 && ` This is attempt ${job.attempt}.`),
  );
}

function log(path, signal) {
  const text = h("pre", { tabindex: 0 });
  const report = h("div");
  const load = async () => fill(text, (await (await request(`${path}/logs`, { signal })).text()) || "Nothing is logged yet.");
  const ontoggle = ({ target }) => target.open && load().catch((error) => signal.aborted || fill(report, failure(error)));
  return h("details.card", { ontoggle }, h("summary", "Log"), h("div.stack.tight", report, text, h("div.row", action("button.small", "Refresh", report, load))));
}
