// A model's versions: what each is, and promoting, comparing and deleting them.

import { goAnew, link } from "../common/address.js";
import { call } from "../common/api.js";
import { h } from "../common/dom.js";
import { action, badge, table } from "../common/parts.js";
import { NOTHING, figure, metricName, moment, settings } from "../common/words.js";
import { deleteModel, promote, removeAlias } from "./changes.js";
import { CHAMPION, modelLink, pathOf, stepOf, thresholdText } from "./naming.js";

const SHOWN_APART = /^(dataset$|trained_on$|decision(\.|$))/; // these have their own place in a row

/** `shown` is the version on the screen, and `redraw` takes the model after a change. */
export function versionsCard({ name, serving, versions, unreadable }, shown, redraw, signal) {
  const report = h("div");
  const button = (selector, text, label, work) => action(selector, text, report, work, { "aria-label": label, "data-key": label });
  const remove = async (model) => {
    const last = model === name || versions.length + unreadable.length === 1;
    if ((await deleteModel(model)) && !signal.aborted) goAnew(link(last ? "models" : `models/${model === shown.model ? name : shown.model}`));
  };
  const alias = (text) => badge([text, button("button.plain", "×", `Remove the alias ${text}`, async () => {
    if (await removeAlias(name, text)) redraw(await call(pathOf(name), { signal }));
  })], "running");
  const actions = ({ model, aliases }) => h("div.row.end.actions",
    model !== serving && h("a.button.small", { href: link("compare", { champion: serving, challenger: model }), "aria-label": `Compare ${model} with ${serving}` }, "Compare"),
    !aliases.includes(CHAMPION) && button("button.small", "Promote", `Promote ${model}`, async () => redraw(await promote(model))),
    button("button.small.danger", "Delete", `Delete ${model}`, () => remove(model)),
  );
  const columns = [
    ["Version", ({ model, aliases }) => [
      modelLink(model, { "data-key": model, "aria-current": model === shown.model && "true" }),
      h("span.status", model === serving && badge("serving", "succeeded"), aliases.map(alias)),
    ]],
    ["What it is", (version) => whatItIs(version, versions)],
    ["Cut", ({ decision }) => (decision ? [h("bdi", decision.label), h("div.hint", `from ${thresholdText(decision.threshold)}`)] : NOTHING)],
    versions.some((version) => differences(version).length) && ["Settings that differ", settingsOf],
    [metricName(shown.metric), (version) => scoreBeside(shown, version), "number"],
    ["Made", ({ created_at }) => moment(created_at), "number"],
    [h("span.unseen", "Actions"), actions, "number"],
  ];
  return h("section.card.stack",
    h("div.heading",
      h("div", h("h2", "Versions"), h("p.muted", `The bare name “${name}” serves the champion. Promote a version to make it that, or an older one to roll back.`)),
      action("button.small.danger", "Delete the model", report, () => remove(name)),
    ),
    report,
    h("div.tall.stacking.versions", table("Versions", columns.filter(Boolean), versions.toReversed())),
    versions.length > 1 && h("p.hint", `A score is listed only if it is from the same test nodes as that of ${shown.model}. Compare judges any two on nodes that neither has learnt from.`),
  );
}

function scoreBeside(shown, version) {
  const { metric, test_set } = shown;
  const comparable = version === shown || (test_set && version.test_set === test_set);
  return comparable ? figure(version.test[metric], metric) : h("span.hint", "other test nodes");
}

function whatItIs(version, versions) {
  const [{ parent, method, dataset, drift }, [step, joint]] = [version, stepOf(version, versions)];
  const kept = versions.some(({ model }) => model === parent);
  return [
    h("strong", step), ` ${joint} ${dataset}`,
    h("div.hint", method, parent && [", from ", kept ? modelLink(parent) : parent], drift && `, trained on ${drift.trained_on}`),
  ];
}

const differences = ({ differs }) => Object.entries(differs).filter(([key]) => !SHOWN_APART.test(key));

function settingsOf(version) {
  const [listed, most] = [differences(version).map(([key, value]) => h("li", settings({ [key]: value }))), 4];
  return [
    h("ul.hint", listed.slice(0, listed.length > most ? most - 1 : most)),
    listed.length > most && h("details.hint", h("summary", `${listed.length - most + 1} more`), h("ul", listed.slice(most - 1))),
  ];
}
