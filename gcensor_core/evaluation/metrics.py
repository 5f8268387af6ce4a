"""How predictions are scored."""

from collections.abc import Collection, Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from gcensor_core.base.errors import InputError, suggest
from gcensor_core.evaluation.labelling import LabelWeights, Threshold, served_labels

Metrics = dict[str, float]

CHEAP = ("accuracy", "loss")  # measured in every epoch
OF_PREDICTIONS = (*CHEAP, "macro_f1", "roc_auc", "pr_auc", "calibration_error")
AREAS = ("roc_auc", "pr_auc")
PER_CLASS = ("precision", "recall", "pr_auc", "roc_auc")  # named as in recall/<class>
AFTER_THE_FIT = ("calibration_error", "hold", "flip")  # so they cannot pick an epoch
LOWER_IS_BETTER = ("loss", "calibration_error")
MOST_BINS, LEAST_IN_BIN = 15, 50  # of probabilities, when they are compared with true rates


def _metric(name: str) -> str:
    kind, slash, _ = name.partition("/")
    whole = dict.fromkeys(OF_PREDICTIONS + AFTER_THE_FIT)
    if kind not in (PER_CLASS if slash else whole):
        choices = [*whole, *(f"{rate}/<class>" for rate in PER_CLASS)]
        raise InputError("", f"{name!r} is no metric to choose by. {suggest(name, choices)}")
    return name


def _epoch_metric(name: str) -> str:
    if _metric(name) in AFTER_THE_FIT:
        raise InputError("", f"{name} is known only after the fit. Use it as search.metric.")
    return name


MetricName = Annotated[str, AfterValidator(_metric)]
EpochMetric = Annotated[str, AfterValidator(_epoch_metric)]


def class_of(metric: str) -> str | None:
    """The class that a per-class metric is about."""
    _, slash, label = metric.partition("/")
    return label if slash else None


def overall(metrics: Metrics) -> Metrics:
    """Without the per-class ones."""
    return {name: value for name, value in metrics.items() if class_of(name) is None}


def score(
    log_probabilities: np.ndarray,
    y: np.ndarray,
    classes: Sequence[str],
    only: Collection[str] | None = None,
    label_weights: LabelWeights = None,
    cut: Threshold | None = None,
) -> Metrics:
    """Every metric, or `only` some. One that these labels leave undefined is left out."""
    guess = served_labels(np.exp(log_probabilities), label_weights, cut)
    return score_labels(log_probabilities, guess, y, classes, only)


def score_labels(
    log_probabilities: np.ndarray,
    guess: np.ndarray,
    y: np.ndarray,
    classes: Sequence[str],
    only: Collection[str] | None = None,
    areas: bool = True,
) -> Metrics:
    """`score` where the served labels are known. `areas` are those under the curves."""
    if not len(y):
        return {}
    loss = -log_probabilities[np.arange(len(y)), y].mean()
    found = {"accuracy": (guess == y).mean(), "loss": loss}
    if (only is None or set(only) - set(CHEAP)) and np.isfinite(loss):
        if areas and (only is None or any(wanted.startswith(AREAS) for wanted in only)):
            found |= _areas(log_probabilities, y, classes)
        if only is None or "calibration_error" in only:
            found["calibration_error"] = _calibration_error(log_probabilities, guess, y)
        found |= _rates(guess, y, classes)
    return {name: float(value) for name, value in found.items() if only is None or name in only}


def merit(metrics: Metrics, name: str) -> tuple[float, float]:
    """A key that is greater for better metrics. Ties go to the lower loss.

    A metric that could not be measured, as `flip` for a model that uses no edges, counts as 0.
    """
    sign = -1 if name in LOWER_IS_BETTER else 1
    return sign * metrics.get(name, 0), -metrics["loss"]


def reliability(probability: np.ndarray, happened: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean probability and the true rate, in bins of about equal size."""
    count = np.clip(len(probability) // LEAST_IN_BIN, 1, MOST_BINS)
    bounds = np.quantile(probability, np.arange(1, count) / count)
    _, bins, sizes = np.unique(
        np.searchsorted(bounds, probability), return_inverse=True, return_counts=True
    )
    return np.bincount(bins, probability) / sizes, np.bincount(bins, happened) / sizes


def _calibration_error(log_probabilities: np.ndarray, guess: np.ndarray, y: np.ndarray) -> float:
    """Each predicted class counts alike, unless it has too few nodes to fill a bin.

    A mean over all nodes would hide any fault in the few that get a rare label.
    """
    labels, sizes = np.unique(guess, return_counts=True)
    curves = (
        reliability(np.exp(log_probabilities[guess == c, c]), y[guess == c] == c) for c in labels
    )
    gaps = [np.abs(stated - true).mean() for stated, true in curves]
    return float(np.average(gaps, weights=np.minimum(sizes, LEAST_IN_BIN)))


def ranked_classes(y: np.ndarray) -> np.ndarray:
    """The classes that ROC and PR curves are drawn for: of two the rarer, else all that occur."""
    present, sizes = np.unique(y, return_counts=True)
    if len(present) == 2:
        return present[[int(sizes[1] <= sizes[0])]]
    return present if len(present) > 2 else present[:0]


def roc_auc(truth: np.ndarray, scores: np.ndarray) -> float:
    return _both_areas(truth.astype(bool), scores)[0]


def _both_areas(truth: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """ROC AUC and average precision, as scikit-learn defines them.

    A bootstrap takes thousands of each, and that library's checks of its input cost more than this.
    """
    order = np.argsort(-scores)
    ranked = scores[order]
    last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))  # of each run of ties
    hits = np.append(0, truth[order].cumsum()[last])
    misses = np.append(0, last + 1) - hits
    roc = (np.diff(misses) * (hits[1:] + hits[:-1])).sum() / (2 * hits[-1] * misses[-1])
    return float(roc), float((np.diff(hits) * hits[1:] / (last + 1)).sum() / hits[-1])


def _areas(log_probabilities: np.ndarray, y: np.ndarray, classes: Sequence[str]) -> Metrics:
    """Of each class against the rest, and their mean over the `ranked_classes`."""
    if not len(ranked := ranked_classes(y)):
        return {}
    each, found = {c: _both_areas(y == c, log_probabilities[:, c]) for c in np.unique(y)}, {}
    for place, name in enumerate(AREAS):
        found[name] = float(np.mean([each[c][place] for c in ranked]))
        found |= {f"{name}/{classes[c]}": both[place] for c, both in each.items()}
    return found


def _rates(guess: np.ndarray, y: np.ndarray, classes: Sequence[str]) -> Metrics:
    """For the classes that occur or are predicted. A class never predicted has a precision of 0."""
    hits, said, there = (np.bincount(v, minlength=len(classes)) for v in (y[guess == y], guess, y))
    seen = np.flatnonzero(said + there).tolist()
    found = {"macro_f1": float(np.mean(2 * hits[seen] / (said + there)[seen]))}
    found |= {f"precision/{classes[c]}": hits[c] / max(said[c], 1) for c in seen}
    return found | {f"recall/{classes[c]}": hits[c] / there[c] for c in seen if there[c]}
