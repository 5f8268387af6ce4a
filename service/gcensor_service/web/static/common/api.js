// Requests to the service. Paths are relative, so that the page also works under a prefix.

import { queryText } from "./address.js";
import { announce } from "./parts.js";
import { askForToken, token } from "./token.js";

const PATIENT_TRIES = 3;
const LONGEST_WAIT = 10; // seconds; beyond it, the user decides whether to try again
const UNREACHABLE = "The service does not answer. Check that it runs, and try again.";
const READ_ONLY = "Your token may only read, predict and explain. Choose Token, at the top, to give the other one.";

/** `errors` are the problem document's faults, each with a `field` and a `message`. */
export class Problem extends Error {
  constructor(status, detail, errors = []) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

/** The response, if it is a success. `options` are fetch's, with `query` and `json`. */
export async function request(path, { query = {}, json, ...options } = {}) {
  if (json) {
    const headers = { "Content-Type": "application/json" };
    options = { method: "POST", body: JSON.stringify(json), headers, ...options };
  }
  for (let busy = 0; ; ) {
    const sent = token();
    const response = await send(path + queryText(query), options, sent);
    if (response.ok) return response;
    const wait = Number(response.headers.get("Retry-After") ?? NaN);
    if (response.status === 401) {
      const reason = sent ? "That token is wrong" : "This service needs a token";
      if (token() === sent && !(await askForToken(reason))) throw new Problem(401, `${reason}.`);
    } else if (wait <= LONGEST_WAIT && ++busy <= PATIENT_TRIES) {
      announce("The service is busy. Trying again…");
      await pause(Math.max(wait, 0.5), options.signal);
    } else {
      throw await problemOf(response);
    }
  }
}

export async function call(path, options) {
  return (await request(path, options)).json();
}

/** The first page of a list, with the items of all pages under `keys`. */
export async function everyPage(path, keys, signal) {
  const whole = await call(path, { query: { limit: 1000 }, signal });
  for (let offset = whole.next_offset; offset != null; ) {
    const page = await call(path, { query: { limit: 1000, offset }, signal });
    for (const key of keys) whole[key].push(...page[key]);
    offset = page.next_offset;
  }
  return whole;
}

/** A plain link could not carry the token. */
export async function download(name, path, options) {
  const blob = await (await request(path, options)).blob();
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(blob);
  anchor.download = name.replace(/[^\p{L}\p{N}.-]+/gu, "_");
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** Calls `step` until it gives false or the screen is left. It outlasts a restart of the service. */
export async function poll(seconds, signal, step) {
  for (let again = true; again && !signal.aborted; ) {
    try {
      await pause(seconds, signal);
      if (!document.hidden) again = await step();
    } catch (error) {
      if (signal.aborted) return;
      announce(error.message);
      again = error.status === 0 || error.status >= 429;
    }
  }
}

export function pause(seconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => reject(signal.reason);
    signal?.addEventListener("abort", stop, { once: true });
    setTimeout(() => resolve(signal?.removeEventListener("abort", stop)), 1000 * seconds);
  });
}

/** Gives a function that makes a new signal, and aborts the one that it made before. */
export function latestOnly(outer) {
  let controller = null;
  outer.addEventListener("abort", () => controller?.abort());
  return () => {
    controller?.abort();
    controller = new AbortController();
    if (outer.aborted) controller.abort();
    return controller.signal;
  };
}

async function send(address, options, bearer) {
  const headers = { ...options.headers, ...(bearer && { Authorization: `Bearer ${bearer}` }) };
  try {
    return await fetch(address, { ...options, headers });
  } catch (error) {
    throw options.signal?.aborted ? error : new Problem(0, UNREACHABLE);
  }
}

async function problemOf(response) {
  const { detail, errors } = await response.json().catch(() => ({})); // a proxy may send HTML
  if (detail?.startsWith("This token may only read")) return new Problem(403, READ_ONLY);
  return new Problem(response.status, detail ?? `The service answered ${response.status}.`, errors);
}
