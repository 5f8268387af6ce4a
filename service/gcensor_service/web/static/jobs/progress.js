// How far a job has come.

import { count, duration, number } from "../common/words.js";

export const isOpen = (job) => job.state === "queued" || job.state === "running";

/** `share` is from 0 to 1. The `running` fits count in part, where the spec states their epochs. */
export function progressOf({ kind, progress, spec }, running = []) {
  const { trials_done, trials_total, seeds_done, seeds_total, nodes_done, nodes_total } = progress;
  const part = (done, total, noun) => `${number(done)} of ${count(total, noun)}`;
  if (kind === "batch") return { share: nodes_done / (nodes_total || 1), text: part(nodes_done, nodes_total, "node") };
  const parts = [trials_total > 0 && part(trials_done, trials_total, "trial"), part(seeds_done, seeds_total, "final fit")];
  const begun = running.reduce((sum, { epoch }) => sum + Math.min(0.95, epoch / (spec.train?.epochs ?? Infinity)), 0);
  return { share: Math.min(1, (trials_done + seeds_done + begun) / (trials_total + seeds_total)), text: parts.filter(Boolean).join(", ") };
}

export function elapsed({ started_at, finished_at }) {
  return started_at && duration((new Date(finished_at ?? Date.now()) - new Date(started_at)) / 1000);
}
