// The jobs, newest first.

import { link, setTitle } from "../common/address.js";
import { call, poll } from "../common/api.js";
import { fill, h, refill } from "../common/dom.js";
import { badge, bar, empty, heading, table } from "../common/parts.js";
import { NOTHING, moment } from "../common/words.js";
import { elapsed, isOpen, progressOf } from "./progress.js";

const PAGE = 50;
const COLUMNS = [
  ["Job", ({ id, name }) => h("a", { href: link(`jobs/${id}`), "data-key": id }, name, " ", h("code.muted", id))],
  ["State", ({ state }) => badge(state)],
  ["Progress", (job) => h("div.measured", bar(progressOf(job).share), h("span.hint", progressOf(job).text))],
  ["Dataset", ({ datasets }) => datasets.join(", ")],
  ["Submitted", ({ created_at }) => moment(created_at), "number"],
  ["Time", (job) => elapsed(job) ?? NOTHING, "number"],
];

export async function show(root, route, signal) {
  setTitle("Jobs");
  const offset = Math.max(0, Number.parseInt(route.query.get("offset")) || 0);
  const train = h("a.button.primary", { href: link("train") }, "Train a model");
  const list = h("div.card.stack");
  const refresh = async () => {
    const { jobs, next_offset } = await call("jobs", { query: { offset, limit: PAGE }, signal });
    const turn = (text, to) => h("a.button", { href: link("jobs", { offset: to || null }), "data-key": text }, text);
    refill(list, table("Jobs", COLUMNS, jobs),
      h("div.row", offset > 0 && turn("Newer", Math.max(0, offset - PAGE)), next_offset && turn("Older", next_offset)),
    );
    return jobs;
  };
  const jobs = await refresh();
  const none = !jobs.length && !offset;
  fill(root,
    heading("Jobs", "Training and scoring, newest first.", !none && train),
    none ? empty("No jobs yet", "Start from a preset, or paste a spec of your own.", train) : list,
  );
  if (jobs.some(isOpen)) poll(2, signal, async () => (await refresh()).some(isOpen));
}
