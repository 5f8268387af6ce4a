// Builds elements. Text always becomes a text node, so no id or label is ever read as markup.

/** `h("a.button", {href}, "text", child)`. The attributes are optional, and so is any child. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Like `fill`, but focus and scrolling pass to the new elements with the same `data-key`. */
export function refill(element, ...children) {
  const keyed = () => [...element.querySelectorAll("[data-key]")];
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrolled = new Map(keyed().filter((e) => e.scrollLeft || e.scrollTop).map((e) => [e.dataset.key, [e.scrollLeft, e.scrollTop]]));
  fill(element, ...children);
  for (const e of keyed()) if (scrolled.has(e.dataset.key)) e.scrollTo(...scrolled.get(e.dataset.key));
  if (!key) return;
  const same = keyed().find((e) => e.dataset.key === key);
  if (same && !same.disabled) return same.focus({ preventScroll: true });
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

let ids = 0;
export const newId = () => `id${++ids}`;

function furnish(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, rest);
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
