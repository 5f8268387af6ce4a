"""The difference between two models' metrics on the same nodes, with its uncertainty."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcensor_core.answers.comparison import MetricDifference, Side
from gcensor_core.evaluation.metrics import LOWER_IS_BETTER, Metrics, class_of, score_labels

DRAWS = 400
MOST_SCORES, LEAST_DRAWN = 2**15, 2000  # nodes times classes in one draw, and nodes
MOST_RANKED = 30  # with more classes, areas under curves would take minutes
LEAST_NODES, LEAST_IN_CLASS = 30, 5  # with fewer, a bootstrap's interval is far too narrow


class Outcomes(NamedTuple):
    log_probabilities: np.ndarray
    labels: np.ndarray


def differences(
    champion: Outcomes, challenger: Outcomes, y: np.ndarray, classes: Sequence[str]
) -> list[MetricDifference]:
    """By a seeded bootstrap that draws the same nodes for both, and as many of each class.

    Of many nodes it draws fewer, and narrows the interval by the root of their proportion.
    """

    def measured(rows: np.ndarray) -> list[Metrics]:
        areas = len(classes) <= MOST_RANKED
        return [
            score_labels(scores[rows], labels[rows], y[rows], classes, areas=areas)
            for scores, labels in (champion, challenger)
        ]

    order, counts = np.argsort(y, kind="stable"), np.bincount(y, minlength=len(classes))
    fraction = min(1.0, max(MOST_SCORES / len(classes), LEAST_DRAWN) / len(y))
    sizes = np.ceil(counts * fraction).astype(int)
    first, among = np.repeat(counts.cumsum() - counts, sizes), np.repeat(counts, sizes)
    rng, drawn = np.random.default_rng(0), defaultdict(list)
    for _ in range(DRAWS):
        a, b = measured(order[first + rng.integers(among)])
        for name in a.keys() & b.keys():
            drawn[name].append(b[name] - a[name])

    (a, b), found = measured(order), []
    for name in (name for name in a if name in b and name in drawn):
        difference, (low, high) = b[name] - a[name], np.quantile(drawn[name], [0.025, 0.975])
        if fraction < 1:
            low, high = difference + (np.array([low, high]) - np.mean(drawn[name])) * np.sqrt(
                fraction
            )
        found.append(
            MetricDifference(
                metric=name,
                champion=a[name],
                challenger=b[name],
                difference=difference,
                low=low,
                high=high,
                better=_better(name, low, high) if has_enough(name, counts, classes) else None,
            )
        )
    return found


def has_enough(metric: str, counts: np.ndarray, classes: Sequence[str]) -> bool:
    """Whether nodes with these `counts` by class can decide on a metric."""
    if (label := class_of(metric)) is not None:
        least = counts[classes.index(label)]
    else:
        least = np.sort(counts)[-2] if metric.endswith(("_auc", "_f1")) else LEAST_IN_CLASS
    return bool(counts.sum() >= LEAST_NODES and least >= LEAST_IN_CLASS)


def _better(metric: str, low: float, high: float) -> Side | None:
    if low <= 0 <= high:
        return None
    return "challenger" if (low > 0) != (metric in LOWER_IS_BETTER) else "champion"
