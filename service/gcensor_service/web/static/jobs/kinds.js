// What differs between the kinds of job. A new kind is one module, and one entry here.
// It may leave out any of these:
//
// title                    a word for the list and the heading
// retry                    the label of the button that continues a job that has stopped
// subject(job)             what it works on
// counts(job)              how much of it is done, in words
// actions(job, report)     its own buttons
// hasFits                  whether /trials lists any
// body(job, signal)        its page's own `elements`, and `update(job, fits)` to follow it

import { scoring } from "./scoring.js";
import { training } from "./training.js";
import { versioning } from "./versioning.js";

const KINDS = { train: training, batch: scoring, version: versioning };

// All that can be said of any job.
const PLAIN = {
  title: "Job",
  retry: "Try again",
  subject: ({ datasets }) => `on ${datasets.join(", ")}`,
  counts: () => "",
  body: () => ({ elements: [], update() {} }),
};

export const kindOf = (job) => ({ ...PLAIN, ...KINDS[job.kind] });
