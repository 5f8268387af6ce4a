// How far a job has come.

import { everyPage } from "../common/api.js";
import { duration } from "../common/words.js";

const [TRAINED, TESTED] = [0.9, 0.95]; // of a fit, when its epochs are done and while it is tested
const reached = new Map(); // by job

export const isOpen = (job) => job.state === "queued" || job.state === "running";

/** Its search's trials, and its final fits as `seeds`. */
export function fitsOf(job, signal) {
  return everyPage(`jobs/${job.id}/trials`, ["trials", "seeds"], signal);
}

/**
 * From 0 to 1. With the job's `fits`, those that are running count in part.
 * It never falls, though after a crash a job goes back to its checkpoints.
 */
export function shareOf({ id, progress }, fits) {
  const { trials_done, trials_total, seeds_done, seeds_total, nodes_done, nodes_total } = progress;
  // The job's own counts are copied from its fits a moment later, so the two must not be added.
  const done = Math.max(trials_done + seeds_done + nodes_done, fits ? fitsDone([...fits.trials, ...fits.seeds]) : 0);
  reached.set(id, Math.max(reached.get(id) ?? 0, done / (trials_total + seeds_total + nodes_total || 1)));
  return reached.get(id);
}

/** Once a fit has stopped early, the others of its cell are expected to, and their epochs count for more. */
function fitsDone(fits) {
  const shortest = new Map(); // which can only fall, so no fit's part does
  for (const { state, cell, epoch, epochs } of fits) {
    if (state === "succeeded" && epoch < epochs) shortest.set(cell, Math.min(epoch, shortest.get(cell) ?? epoch));
  }
  const part = ({ state, testing, cell, epoch, epochs }) => {
    if (state !== "running") return 1;
    if (testing) return TESTED;
    return TRAINED * Math.max(epochs ? epoch / epochs : 0, 1 - Math.exp(-epoch / (shortest.get(cell) || Infinity)));
  };
  return fits.reduce((sum, fit) => sum + part(fit), 0);
}

export function elapsed({ started_at, finished_at }) {
  return started_at && duration((new Date(finished_at ?? Date.now()) - new Date(started_at)) / 1000);
}
