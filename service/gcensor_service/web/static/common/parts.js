// Small pieces that several screens use.

import { fill, h, newId, refill } from "./dom.js";

export const loading = (text = "Loading…") => h("p.loading", text);
export const badge = (text, tone = text) => h(`span.badge.${tone}`, text);

/** One of the service's sentences. What it puts in backticks is shown as code, and all stays text. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));
}

export function warnings(sentences) {
  return sentences.length > 0 && h("ul.warnings", { "aria-label": "Warnings" }, sentences.map((text) => h("li", prose(text))));
}

export function heading(title, subtitle, ...actions) {
  return h("div.heading", h("div", h("h1", title), subtitle && h("p.muted", subtitle)), h("div.row", actions));
}

export function card(title, subtitle, ...content) {
  return h("section.card.stack", h("div", h("h2", title), subtitle && h("p.muted", subtitle)), content);
}

/** Nothing is here yet, and what to do about it. */
export function empty(title, advice, ...actions) {
  const icon = h("img", { src: "static/icon.svg", alt: "", width: 56, height: 56 });
  return h("section.card.empty", icon, h("h2", title), h("p.muted", advice), h("div.row", actions));
}

export function failure(error, retry) {
  if (error.status === undefined) console.error(error); // ours, not the service's
  const text = error.errors?.length === 1 ? error.errors[0].message : error.message;
  const again = retry && h("button", { type: "button", onclick: retry }, "Try again");
  return h("div.note.error", { role: "alert" }, h("span", prose(text)), again);
}

/** Shows what `work` gives when it comes, or else its error with a way to try again. */
export function awaited(work, signal, text) {
  const element = h("div.stack");
  const run = async () => {
    fill(element, loading(text));
    try {
      fill(element, await work());
    } catch (error) {
      if (!signal.aborted) fill(element, failure(error, error.status !== 404 && error.status !== 422 && run));
    }
  };
  run();
  return element;
}

/** `draw(items)` of the `first` few, with a button for all of them. */
export function folded(items, first, draw, more = `Show all ${items.length}`) {
  const element = h("div.stack.tight");
  const show = (open) => {
    const toggle = { type: "button", "data-key": "fold", "aria-expanded": String(open), onclick: () => show(!open) };
    refill(element, draw(open ? items : items.slice(0, first)), items.length > first && h("div", h("button.small", toggle, open ? "Show fewer" : more)));
  };
  show(false);
  return element;
}

/** A button that is held while its work runs, and whose error appears in `report`. */
export function action(selector, label, report, work, attributes = {}) {
  const button = h(selector, { type: "button", "data-key": label, ...attributes }, label);
  button.addEventListener("click", () => holding(button, report, work));
  return button;
}

export async function holding(button, report, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true"; // `disabled` would drop the keyboard's focus
  fill(report);
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(report, failure(error));
  } finally {
    button.ariaDisabled = null;
  }
}

export function field(label, control, hint) {
  control.id ||= newId();
  const help = h("p.hint", { id: `${control.id}-hint` }, typeof hint === "string" ? prose(hint) : hint);
  const fault = h("p.fault", { id: `${control.id}-fault`, role: "alert" });
  control.setAttribute("aria-describedby", `${fault.id} ${help.id}`);
  return h("div.field", h("label", { for: control.id }, label), control, fault, help);
}

/** Shows a message at the control of a `field`, or with none clears it. */
export function setFault(control, message) {
  control.ariaInvalid = message ? "true" : null;
  fill(document.getElementById(`${control.id}-fault`), message && prose(message));
}

/** `choices` are values, or pairs of a value and its text. */
export function select(choices, value, onchange = () => {}, attributes = {}) {
  const options = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return h("select", { onchange: (event) => onchange(event.target.value), ...attributes },
    options.map(([own, text]) => h("option", { value: own, selected: own === value }, text)),
  );
}

/**
 * Each column is `[title, row => content]`, with "number" as a third to align it right. Inside an
 * element of the class `stacking`, a narrow window shows each row as a block, with titled cells.
 */
export function table(label, columns, rows) {
  const titled = (title) => ({ "data-title": typeof title === "string" && title });
  return h("div.scroller", { tabindex: 0, role: "group", "aria-label": label, "data-key": label },
    h("table", { "aria-label": label },
      h("thead", h("tr", columns.map(([title, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, title)))),
      h("tbody", rows.map((row) => h("tr", columns.map(([title, cell, kind = ""]) => h(`td.${kind}`, titled(title), cell(row)))))),
    ),
  );
}

/** Each is `[label, value]`, with a remark as a third. */
export function figures(...entries) {
  return h("dl.figures", entries.filter(Boolean).map(([label, value, remark]) =>
    h("div", h("dt", label), h("dd", value), remark && h("dd.hint", remark)),
  ));
}

export function bar(share) {
  return h("span.bar", h("span", { style: { width: `${100 * share}%` } }));
}

export function outside(text, href, selector = "a") {
  const attributes = { href, target: "_blank", rel: "noreferrer", "data-key": href };
  return /^https?:/.test(href) && h(selector, attributes, text, h("span", { "aria-hidden": "true" }, " ↗"));
}

let fading = 0;

/** A passing message, which screen readers speak too. */
export function announce(text) {
  const status = document.querySelector("#status");
  fill(status, h("p", prose(text)));
  clearTimeout(fading);
  fading = setTimeout(() => fill(status), 4000);
}
