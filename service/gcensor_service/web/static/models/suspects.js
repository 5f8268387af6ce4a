// The nodes without a label that most probably are of one class, each with a way to its explanation.

import { link } from "../common/address.js";
import { call } from "../common/api.js";
import { h } from "../common/dom.js";
import { awaited, bar, folded, table } from "../common/parts.js";
import { chance, count, number } from "../common/words.js";
import { pathOf } from "./naming.js";

const [FIRST, MOST] = [10, 100];

export function suspects(model, wanted, signal) {
  return awaited(async () => {
    const { label, unlabelled, predicted, nodes } = await call(`${pathOf(model)}/top`, { query: { class: wanted, count: MOST }, signal });
    if (!unlabelled) return h("p.muted", "Every node of this dataset has a label.");
    const columns = [
      ["Node", ({ id }) => h("a", { href: link("explain", { model, node: id }), title: `Explain ${id}` }, h("bdi", id))],
      ["Probability", ({ probability }) => h("div.measured", h("span", chance(probability)), bar(probability))],
      ["Predicted", (node) => h(node.predicted === label ? "strong" : "span.muted", h("bdi", node.predicted))],
      ["Neighbours", ({ degree }) => number(degree), "number"],
    ];
    return [
      h("p.muted", `Of ${count(unlabelled, "node")} without a label, this version predicts `, h("bdi", label), ` for ${number(predicted)}. Open a node to see why. `,
        unlabelled > MOST && ["To get them all, ", h("a", { href: link("score", { model }) }, "score all nodes"), "."],
      ),
      folded(nodes, FIRST, (shown) => h("div.suspects", table("Nodes without a label", columns, shown)), `Show the top ${nodes.length}`),
    ];
  }, signal, "Scoring the nodes without a label…");
}
