"""What the plots of a model's predictions show: a confusion matrix, and curves."""

from collections.abc import Sequence

import numpy as np

from gcensor_core.answers.results import Answer
from gcensor_core.evaluation.labelling import LabelWeights, Threshold, served_labels
from gcensor_core.evaluation.metrics import ranked_classes, reliability

MOST_CLASSES, MOST_CURVES, MOST_POINTS = 30, 10, 200  # more could not be read
Line = list[tuple[float, float]]


class Diagnostics(Answer):
    classes: list[str]
    """Those of the matrix. Beyond the largest, the rest share its last row and column."""
    confusion: list[list[int]]
    """By true class, then by predicted class."""
    roc: dict[str, Line]
    """False and true positive rates, for each of the largest classes."""
    pr: dict[str, Line]
    """Recall and precision."""
    reliability: Line
    """Mean probability and true rate, in bins. Of the rarer of two classes, else of the label."""


def diagnose(
    log_probabilities: np.ndarray,
    y: np.ndarray,
    classes: Sequence[str],
    label_weights: LabelWeights = None,
    cut: Threshold | None = None,
) -> Diagnostics:
    from sklearn.metrics import precision_recall_curve, roc_curve

    largest = np.argsort(-np.bincount(y, minlength=len(classes)), kind="stable")
    shown = np.sort(largest[:MOST_CLASSES])
    names = [classes[c] for c in shown] + ["(the rest)"] * (len(classes) > len(shown))
    place = np.full(len(classes), len(shown))
    place[shown] = range(len(shown))
    confusion = np.zeros((len(names),) * 2, int)
    guess = served_labels(np.exp(log_probabilities), label_weights, cut)
    np.add.at(confusion, (place[y], place[guess]), 1)

    roc, pr, ranked = {}, {}, ranked_classes(y)
    for c in np.intersect1d(ranked, largest[:MOST_CURVES]):
        task = y == c, log_probabilities[:, c]
        roc[classes[c]] = _line(*roc_curve(*task, drop_intermediate=False)[:2])
        precision, recall, _ = precision_recall_curve(*task)
        pr[classes[c]] = _line(recall[::-1], precision[::-1])
    about = ranked[0] if len(ranked) == 1 else guess
    probability = np.exp(log_probabilities[np.arange(len(y)), about])
    return Diagnostics(
        classes=names,
        confusion=confusion.tolist(),
        roc=roc,
        pr=pr,
        reliability=_line(*reliability(probability, y == about)) if len(y) else [],
    )


def _line(x: np.ndarray, y: np.ndarray) -> Line:
    kept = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).round().astype(int))
    return list(zip(x[kept].tolist(), y[kept].tolist(), strict=True))
