// The address holds the state: #/screen/name?key=value.

export function currentRoute() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [screen, ...name] = (path || "explain").split("/");
  return { path: path || "explain", screen, name: name.join("/"), query: new URLSearchParams(query) };
}

/** Empty values are left out. */
export function link(path, query = {}) {
  const text = queryText(query).replaceAll("%2F", "/");
  return `#/${path}${text}`;
}

export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export function go(address) {
  location.hash = address;
}

/** Like `go`, but the screen is built anew even if the address is the current one. */
export function goAnew(address) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else go(address);
}

/** Changes the address without a step in the history, and without showing it anew. */
export function remember(address) {
  history.replaceState(null, "", address);
}

export function setTitle(...parts) {
  document.title = [...parts, "gcensor"].join(" · ");
}
