// One job: live while it runs, and its outcome when it has ended. Its kind supplies the rest.

import { go, link, setTitle } from "../common/address.js";
import { call, poll, request } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { action, announce, badge, failure, heading, outside, prose } from "../common/parts.js";
import { NOTHING, moment } from "../common/words.js";
import { kindOf } from "./kinds.js";
import { elapsed, fitsOf, isOpen, shareOf } from "./progress.js";
import { writeSpec } from "./spec-text.js";

export async function show(root, route, signal) {
  const path = `jobs/${encodeURIComponent(route.name)}`;
  let job = await call(path, { signal });
  let [fits, stopping] = [null, false];
  const kind = kindOf(job);
  const body = kind.body(job, signal);
  const [head, report, status] = [h("div"), h("div"), h("div")];

  const cancel = async () => {
    job = await call(`${path}/cancel`, { method: "POST" });
    stopping = true;
    tell();
  };
  const retry = async () => go(link(`jobs/${(await call(`${path}/retry`, { method: "POST" })).id}`));
  const remove = async () => {
    if (!confirm(`Delete job ${job.id}, with its files and its runs in MLflow? Its models stay. This cannot be undone.`)) return;
    await request(path, { method: "DELETE" });
    announce(`Job ${job.id} is deleted.`);
    if (!signal.aborted) go(link("jobs"));
  };

  let told = null;
  function tell() {
    refill(status, isOpen(job) ? progress(job, fits, stopping) : ending(job));
    const news = `${job.state} ${job.mlflow_url}`;
    if (news === told) return; // or a button could be replaced in the middle of a click
    told = news;
    setTitle(`${job.name} (${job.state})`);
    refill(head, heading([job.name, " ", h("span", { role: "status" }, badge(job.state))], summary(job),
      !job.continued_by && outside("Runs in MLflow", job.mlflow_url, "a.button"),
      kind.actions?.(job, report),
      isOpen(job) && action("button.danger", "Cancel job", report, cancel),
      ["failed", "cancelled"].includes(job.state) && !job.continued_by && action("button", kind.retry, report, retry),
      !isOpen(job) && action("button.danger", "Delete job", report, remove),
    ));
  }

  async function follow() {
    const latest = job; // a cancel may change it meanwhile
    if (kind.hasFits) fits = await fitsOf(job, signal);
    body.update(latest, fits);
    tell();
    return isOpen(latest);
  }

  const open = await follow();
  fill(root, head, report, status, body.elements,
    h("details.card", h("summary", job.kind === "train" ? "Spec" : "Request"), h("pre", { tabindex: 0 }, writeSpec(job.spec))),
    log(path, signal),
  );
  if (open) poll(1, signal, async () => {
    job = await call(path, { signal });
    return follow();
  });
}

const jobLink = (id) => h("a", { href: link(`jobs/${id}`) }, id);

function summary(job) {
  const { title, subject } = kindOf(job);
  return [
    `${title} `, subject(job), ` · submitted ${moment(job.created_at)} · `,
    !isOpen(job) && job.started_at && `took ${elapsed(job)} · `,
    h("code", job.id),
    job.retry_of && [" · continues ", jobLink(job.retry_of)],
  ];
}

function ending({ error, continued_by }) {
  return (error || continued_by) && h("div.stack.tight",
    error && h("p.note.error", { role: "alert" }, h("span", prose(error))),
    continued_by && h("p.note.plain", h("span", "Job ", jobLink(continued_by), " continues this one.")),
  );
}

function doing(job, fits, share) {
  const running = fits ? [...fits.trials, ...fits.seeds].filter(({ state, epoch }) => state === "running" && epoch) : [];
  const told = running.slice(0, 4).map(({ epoch, epochs }) => (epochs ? `${epoch} of at most ${epochs}` : epoch));
  if (job.waiting) return `Waiting for ${job.waiting}.`;
  if (told.length) return `Training, at epoch ${told.join(", ")}.`;
  return share === 1 ? "Saving the results." : share ? "Working." : "Starting the workers.";
}

function progress(job, fits, stopping) {
  const share = shareOf(job, fits);
  return h("div.card.stack.tight",
    h("div.heading", h("strong", kindOf(job).counts(job) || kindOf(job).title), h("span.muted", elapsed(job) ?? NOTHING)),
    h("progress", { value: share, "aria-label": "Progress" }),
    h("p.hint", stopping ? "Stopping…" : prose(`${doing(job, fits, share)} The job goes on if you close this page.`), job.attempt > 1 && ` This is attempt ${job.attempt}.`),
  );
}

function log(path, signal) {
  const text = h("pre", { tabindex: 0 });
  const report = h("div");
  const load = async () => fill(text, (await (await request(`${path}/logs`, { signal })).text()) || "Nothing is logged yet.");
  const ontoggle = ({ target }) => target.open && load().catch((error) => signal.aborted || fill(report, failure(error)));
  return h("details.card", { ontoggle }, h("summary", "Log"), h("div.stack.tight", report, text, h("div.row", action("button.small", "Refresh", report, load))));
}
