// A job's training curves: two charts, each of a metric that can be chosen.

import { call } from "../common/api.js";
import { lineChart, plainNumber, plainPercent } from "../common/chart.js";
import { h, refill } from "../common/dom.js";
import { card, failure, loading, outside, select } from "../common/parts.js";
import { isShare } from "../common/words.js";

const LATEST = 12;

export class Curves {
  // Without a metric, the service answers with the job's own, or with accuracy if that has no curve.
  #charts = [null, "loss/total"].map((metric) => ({ metric, picker: h("div"), box: h("div", loading()) }));
  element = card("Curves", `Of the latest fits, up to ${LATEST}. A name opens that run in MLflow, where runs can be compared.`,
    h("div.columns", this.#charts.map(({ picker, box }) => h("div.stack.tight", picker, box))),
  );
  #job;
  #nameOf;
  #signal;

  constructor(job, nameOf, signal) {
    [this.#job, this.#nameOf, this.#signal] = [job.id, nameOf, signal];
  }

  async refresh(open) {
    await Promise.all(this.#charts.map((chart) => this.#draw(chart, open)));
  }

  async #draw(chart, open) {
    const query = { metric: chart.metric, limit: LATEST };
    let found;
    try {
      found = await call(`jobs/${this.#job}/curves`, { query, signal: this.#signal });
    } catch (error) {
      if (!this.#signal.aborted) refill(chart.box, failure(error, () => this.#draw(chart, open)));
      return;
    }
    const { metric, metrics, curves } = found;
    if (query.metric !== chart.metric) return; // another was chosen meanwhile
    const names = [...new Set([...metrics, metric])].sort();
    if (String(names) !== chart.names) { // or a list that is open would close
      chart.names = String(names);
      const choose = (chosen) => this.#draw(Object.assign(chart, { metric: chosen }), open);
      refill(chart.picker, select(names, metric, choose, { "aria-label": "Curve", "data-key": "metric" }));
    }
    const lines = curves.filter(({ epochs }) => epochs.length).map(({ id, epochs, values, mlflow_url }) =>
      ({ name: id, xs: epochs, ys: values, caption: outside(this.#nameOf(id), mlflow_url) || id }),
    );
    const formatY = isShare(metric) ? plainPercent : plainNumber;
    refill(chart.box, lines.length
      ? lineChart({ title: metric, xLabel: "Epoch", lines, formatY, wholeX: true })
      : h("p.no-curve.muted", open ? "The curves appear after the first epoch." : "No fit has this curve."),
    );
  }
}
