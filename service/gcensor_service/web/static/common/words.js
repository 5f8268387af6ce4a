// Numbers, times and names as people read them.

export const NOTHING = "–";
const METRICS = new Map(Object.entries({
  accuracy: "Accuracy",
  macro_f1: "Macro F1",
  roc_auc: "ROC AUC",
  pr_auc: "PR AUC",
  loss: "Loss",
  calibration_error: "Calibration error",
}));
const RATES = new Map(Object.entries({ precision: "Precision", recall: "Recall" }));
const UNITS = ["bytes", "kB", "MB", "GB", "TB"];
const SHARES = /^(val\/)?(accuracy|macro_f1|roc_auc|pr_auc|hold|flip|kept|edge_auc|precision\/|recall\/)/;

export const MAIN_METRICS = [...METRICS.keys()];
export const BASELINES = [["trees", "Trees"], ["features_only", "Features only"], ["majority", "Majority class"]];
export const isShare = (metric) => SHARES.test(metric);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;

/** A metric of one class is named as in pr_auc/fraud, and the class may hold slashes too. */
export function metricName(metric) {
  const [, kind, label] = metric.match(/^([^/]*)(?:\/(.*))?$/s);
  const name = METRICS.get(kind) ?? RATES.get(kind) ?? kind;
  return label === undefined ? name : `${name} of ${label}`;
}

export function percent(share, digits = 0) {
  return share == null ? NOTHING : `${(100 * share).toFixed(digits)}%`;
}

/** A model's probability, which rounding must not turn into a certainty. The summary has the same bounds. */
export function chance(probability) {
  return probability > 0.99 ? ">99%" : probability < 0.01 ? "<1%" : percent(probability);
}

/** With two decimals, or as many as it takes to be on the same side of `threshold` as it really is. */
export function besideThreshold(probability, threshold) {
  const texts = [2, 3, 4, 5, 6, 7, 8].map((digits) => probability.toFixed(digits));
  return texts.find((text) => Number(text) >= threshold === probability >= threshold) ?? String(probability);
}

export function figure(value, metric) {
  return value == null ? NOTHING : isShare(metric) ? percent(value, 1) : value.toFixed(3);
}

export function signed(value, digits) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? `${value < 0 ? "−" : "+"}${size}` : size;
}

/** A difference in a metric. For a share, it is in points. */
export function gapText(gap, metric) {
  return isShare(metric) ? signed(100 * gap, 1) : signed(gap, 3);
}

export function size(bytes) {
  const place = Math.min(UNITS.length - 1, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** place).toFixed(place ? 1 : 0)} ${UNITS[place]}`;
}

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

export function moment(text) {
  return new Date(text).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

/** Dotted settings on one line. */
export function settings(params) {
  return Object.entries(params).map(([key, value]) => `${key}: ${settingText(value)}`).join(", ");
}

export function settingText(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : +value.toPrecision(3));
  if (value?.constructor === Object) return `{${settings(value)}}`;
  return typeof value === "string" ? value : JSON.stringify(value);
}
