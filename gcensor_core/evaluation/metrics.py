"""How predictions are scored."""

from collections.abc import Collection, Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from gcensor_core.base.errors import InputError, suggest

Metrics = dict[str, float]

CHEAP = ("accuracy", "loss")  # measured in every epoch
OF_PREDICTIONS = (*CHEAP, "macro_f1", "roc_auc", "pr_auc", "calibration_error")
PER_CLASS = ("precision", "recall")  # named as in recall/<class>
AFTER_THE_FIT = ("calibration_error", "hold", "flip")  # so they cannot pick an epoch
LOWER_IS_BETTER = ("loss", "calibration_error")
CONFIDENCE_BINS = 15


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
) -> Metrics:
    """Every metric, or `only` some. One that these labels leave undefined is left out."""
    guess = log_probabilities.argmax(1)
    found = {"accuracy": (guess == y).mean(), "loss": -log_probabilities[range(len(y)), y].mean()}
    wanted = {name.partition("/")[0] for name in only or OF_PREDICTIONS + PER_CLASS}
    if wanted - set(CHEAP) and np.isfinite(found["loss"]):
        if wanted & {"roc_auc", "pr_auc"}:
            found |= _areas(log_probabilities, y)
        shares, confidence, accuracy = reliability(log_probabilities, y)
        found["calibration_error"] = shares @ np.abs(confidence - accuracy)
        found |= _rates(guess, y, classes)
    return {name: float(value) for name, value in found.items() if only is None or name in only}


def merit(metrics: Metrics, name: str) -> tuple[float, float]:
    """A key that is greater for better metrics. Ties go to the lower loss.

    A metric that could not be measured, as `flip` for a model that uses no edges, counts as 0.
    """
    sign = -1 if name in LOWER_IS_BETTER else 1
    return sign * metrics.get(name, 0), -metrics["loss"]


def reliability(log_probabilities: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each occupied bin of confidence: its share of the nodes, mean confidence and accuracy."""
    confidence, right = np.exp(log_probabilities.max(1)), log_probabilities.argmax(1) == y
    level = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    _, bins, sizes = np.unique(level, return_inverse=True, return_counts=True)
    return sizes / len(y), np.bincount(bins, confidence) / sizes, np.bincount(bins, right) / sizes


def ranked_classes(y: np.ndarray) -> np.ndarray:
    """The classes that ROC and PR curves are drawn for: of two the rarer, else all that occur."""
    present, sizes = np.unique(y, return_counts=True)
    if len(present) == 2:
        return present[[int(sizes[1] <= sizes[0])]]
    return present if len(present) > 2 else present[:0]


def roc_auc(truth: np.ndarray, scores: np.ndarray) -> float:
    from sklearn.metrics import roc_auc_score  # a second to import, which the client is spared

    return float(roc_auc_score(truth, scores))


def pr_auc(truth: np.ndarray, scores: np.ndarray) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(truth, scores))


def _areas(log_probabilities: np.ndarray, y: np.ndarray) -> Metrics:
    tasks = [(y == label, log_probabilities[:, label]) for label in ranked_classes(y)]
    return {
        name: float(np.mean([area(*task) for task in tasks]))
        for name, area in (("roc_auc", roc_auc), ("pr_auc", pr_auc))
        if tasks
    }


def _rates(guess: np.ndarray, y: np.ndarray, classes: Sequence[str]) -> Metrics:
    """For the classes that occur or are predicted. A class never predicted has a precision of 0."""
    hits, said, there = (np.bincount(v, minlength=len(classes)) for v in (y[guess == y], guess, y))
    seen = np.flatnonzero(said + there).tolist()
    found = {"macro_f1": float(np.mean(2 * hits[seen] / (said + there)[seen]))}
    found |= {f"precision/{classes[c]}": hits[c] / max(said[c], 1) for c in seen}
    return found | {f"recall/{classes[c]}": hits[c] / there[c] for c in seen if there[c]}
