// Shows the screen that the address names.

import { currentRoute, link } from "./common/address.js";
import { fill, h } from "./common/dom.js";
import { empty, failure, loading } from "./common/parts.js";
import { offerTokenButton } from "./common/token.js";

// A screen's `show(root, route, signal)` fills `root`. If it returns a function, that takes later
// routes to the same screen, which is then not built again.
const SCREENS = {
  explain: { section: "explain", list: "./explain/screen.js" },
  datasets: { section: "datasets", list: "./datasets/list.js", one: "./datasets/profile.js" },
  upload: { section: "datasets", list: "./datasets/upload.js" },
  jobs: { section: "jobs", list: "./jobs/list.js", one: "./jobs/job.js" },
  train: { section: "jobs", list: "./jobs/train.js" },
  score: { section: "jobs", list: "./jobs/score.js" },
  models: { section: "models", list: "./models/list.js", one: "./models/model.js" },
  compare: { section: "models", list: "./models/compare.js" },
  storage: { section: "models", list: "./models/storage.js" },
};

const main = document.querySelector("main");
let shown = null;

async function navigate() {
  const route = currentRoute();
  if (shown?.update && shown.path === route.path) return shown.update(route);
  const first = !shown;
  shown?.leave.abort();
  const visit = (shown = { path: route.path, leave: new AbortController() });
  const { signal } = visit.leave;
  const screen = Object.hasOwn(SCREENS, route.screen) ? SCREENS[route.screen] : {};
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash === `#/${screen.section}` ? "page" : null;
  }
  const root = h("div.screen", loading());
  fill(main, root);
  if (!first) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  try {
    const source = route.name ? screen.one : screen.list;
    if (!source) return fill(root, nowhere());
    visit.update = await (await import(source)).show(root, route, signal);
  } catch (error) {
    if (!signal.aborted) fill(root, failure(error, navigate));
  }
}

function nowhere() {
  const home = h("a.button.primary", { href: link("explain") }, "Go to Explain");
  return empty("There is no such page", "Check the address, or start again.", home);
}

offerTokenButton(document.querySelector("#token"));
addEventListener("hashchange", navigate);
navigate();
