// A dataset's versions, and deleting one or all of them.

import { goAnew, link } from "../common/address.js";
import { request } from "../common/api.js";
import { h } from "../common/dom.js";
import { action, announce, card, table } from "../common/parts.js";
import { count, moment, number } from "../common/words.js";

export function deleteButton(name, versions, report) {
  const what = versions.length > 1 ? `${name}, with its ${count(versions.length, "version")}` : name;
  return action("button.danger", "Delete the dataset", report, () => remove(name, what, link("datasets")));
}

export function versionsCard({ name, dataset: shown }, versions) {
  const report = h("div");
  const counted = (title, key) => [title, (version) => number(version[key]), "number"];
  const deleting = ({ dataset }) => {
    const next = link(versions.length === 1 ? "datasets" : `datasets/${dataset === shown ? name : shown}`);
    return action("button.small.danger", "Delete", report, () => remove(dataset, dataset, next), { "aria-label": `Delete ${dataset}` });
  };
  const columns = [
    ["Version", ({ dataset }) => h("a", { href: link(`datasets/${dataset}`), "aria-current": dataset === shown && "true" }, dataset)],
    counted("Nodes", "nodes"),
    counted("Edges", "edges"),
    counted("Features", "features"),
    counted("Labelled", "labelled"),
    ["Uploaded", ({ created_at }) => moment(created_at), "number"],
    [h("span.unseen", "Deletion"), deleting, "number"],
  ];
  return card("Versions", `In a spec, “${name}” means the latest. A version cannot be deleted while a model or a running job needs it.`,
    report, h("div.tall.stacking", table("Versions", columns, versions.toReversed())),
  );
}

async function remove(dataset, what, next) {
  if (!confirm(`Delete ${what}? This cannot be undone.`)) return;
  const here = location.hash;
  await request(`datasets/${dataset}`, { method: "DELETE" });
  announce(`${dataset} is deleted.`);
  if (location.hash === here) goAnew(next);
}
