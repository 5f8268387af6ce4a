// The Operating point view: the version's cut, choosing another, and whom the model suspects.

import { currentRoute, remember } from "../common/address.js";
import { call, latestOnly } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { awaited, card, select, warnings } from "../common/parts.js";
import { cutCard } from "./cut.js";
import { goalForm } from "./goal.js";
import { pathOf, viewLink } from "./naming.js";
import { servingNotice } from "./serving-notice.js";
import { suspects } from "./suspects.js";

export function operatingView({ version: { model, decision }, model: whole, signal }) {
  const [picker, choosing, listing] = [h("div"), h("div"), h("div")];
  const newSignal = latestOnly(signal);

  /** Without a `label`, the service takes the class of the cut, or else the rarest. */
  function load(label) {
    const asking = newSignal();
    fill(choosing, awaited(async () => {
      const tradeOff = await call(`${pathOf(model)}/trade-off`, { query: { class: label }, signal: asking });
      if (!picker.firstChild) await offerClasses(tradeOff.label, asking);
      return goalForm(model, tradeOff, servingNotice(whole), signal);
    }, asking));
    fill(listing, suspects(model, label, asking));
  }

  async function offerClasses(shown, asking) {
    const { classes } = await call("nodes", { query: { model, limit: 1 }, signal: asking });
    const choose = (label) => {
      remember(viewLink(model, "cut", { class: label }));
      load(label);
    };
    fill(picker, h("label.inline", "Class to flag", select(classes, shown, choose)));
  }

  load(currentRoute().query.get("class"));
  const advice = [!decision && "A cut is the probability from which a node gets one class. ", "Pick a point on the curve, or type a goal."];
  return [
    decision && [warnings(decision.warnings), cutCard(decision)],
    h("section.card.stack", h("div.heading", h("div", h("h2", decision ? "Choose another cut" : "Choose a cut"), h("p.muted", advice)), picker), choosing),
    card("Highest-scoring nodes without a label", null, listing),
  ];
}
