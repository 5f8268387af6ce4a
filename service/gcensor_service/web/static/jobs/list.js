// The jobs, newest first.

import { link, setTitle } from "../common/address.js";
import { call, poll } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { badge, bar, empty, heading, table } from "../common/parts.js";
import { NOTHING, moment } from "../common/words.js";
import { kindOf } from "./kinds.js";
import { elapsed, fitsOf, isOpen, shareOf } from "./progress.js";

const PAGE = 50;
const MOST_FITS = 200; // of a larger job, the count of ended fits says enough
const COLUMNS = [
  ["Job", ({ id, name }) => h("a", { href: link(`jobs/${id}`), "data-key": id }, name, " ", h("code.muted", id))],
  ["Work", (job) => [h("strong", kindOf(job).title), " ", kindOf(job).subject(job)]],
  ["State", ({ state, continued_by }) => h("div.row", badge(state),
    continued_by && h("a.hint", { href: link(`jobs/${continued_by}`), "data-key": `on ${continued_by}` }, "continued"),
  )],
  ["Progress", (job) => h("div.row", isOpen(job) && bar(shareOf(job, job.fits)), h("span.hint", kindOf(job).counts(job)))],
  ["Submitted", ({ created_at }) => moment(created_at), "number"],
  ["Time", (job) => elapsed(job) ?? NOTHING, "number"],
];

export async function show(root, route, signal) {
  setTitle("Jobs");
  const offset = Math.max(0, Number.parseInt(route.query.get("offset")) || 0);
  const train = h("a.button.primary", { href: link("train") }, "Train a model");
  const list = h("div.card.stack.stacking");
  const refresh = async () => {
    const { jobs, next_offset } = await call("jobs", { query: { offset, limit: PAGE }, signal });
    await Promise.all(jobs.filter(countsEpochs).map(async (job) => { job.fits = await fitsOf(job, signal); }));
    const turn = (text, to) => h("a.button", { href: link("jobs", { offset: to || null }), "data-key": text }, text);
    refill(list, table("Jobs", COLUMNS, jobs),
      h("div.row", offset > 0 && turn("Newer", Math.max(0, offset - PAGE)), next_offset && turn("Older", next_offset)),
    );
    return jobs;
  };
  const jobs = await refresh();
  const none = !jobs.length && !offset;
  fill(root,
    heading("Jobs", "Training, scoring and new versions, newest first.", !none && [h("a.button", { href: link("score") }, "Score all nodes"), train]),
    none ? empty("No jobs yet", "Start from a preset, or paste a spec of your own.", train) : list,
  );
  if (jobs.some(isOpen)) poll(2, signal, async () => (await refresh()).some(isOpen));
}

function countsEpochs(job) {
  return job.state === "running" && kindOf(job).hasFits && job.progress.trials_total + job.progress.seeds_total <= MOST_FITS;
}
