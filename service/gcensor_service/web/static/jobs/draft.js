// What the Train form holds. The tab keeps it, so that a reload or another screen changes nothing.

const DRAFT = "gcensor.draft";
const SUBMITTED = "gcensor.submitted";

/** Its `text`, its `dataset`, the `preset` that it still equals, and whether it was `edited` by hand. */
export const savedDraft = () => saved(DRAFT);

export function saveDraft(draft) {
  sessionStorage.setItem(DRAFT, JSON.stringify(draft));
}

/** The next draft starts from a preset again, on the same dataset. */
export function markSubmitted(job, { text, dataset }) {
  sessionStorage.setItem(SUBMITTED, JSON.stringify({ job, text }));
  saveDraft({ dataset });
}

/** The service keeps a spec's settings, but not its comments. The tab has them for its latest job. */
export function textAsTyped(job) {
  const latest = saved(SUBMITTED);
  return latest.job === job ? latest.text : null;
}

function saved(key) {
  try {
    return { ...JSON.parse(sessionStorage.getItem(key)) };
  } catch {
    return {};
  }
}
