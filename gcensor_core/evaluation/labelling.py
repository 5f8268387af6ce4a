"""From probabilities to the label that is served. Every answer and every metric comes here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LabelWeights = np.ndarray | Sequence[float] | None


class Threshold(NamedTuple):
    """The class at `place` is the label exactly where its probability is at least `value`."""

    place: int
    value: float


def served_labels(
    probabilities: np.ndarray, weights: LabelWeights = None, cut: Threshold | None = None
) -> np.ndarray:
    """The class with the greatest probability times its weight, unless the cut says otherwise.

    It compares in single precision, in which probabilities are served, so that a probability that
    is shown as equal to the cut is flagged.
    """
    shown = probabilities.astype(np.float32)
    merit = _weighted(shown, weights)
    if cut is not None:
        flagged = shown[..., cut.place] >= np.float32(cut.value)
        merit[..., cut.place] = np.where(flagged, np.inf, -np.inf)
    return merit.argmax(-1)


def sureness(
    probabilities: np.ndarray, weights: LabelWeights = None, cut: Threshold | None = None
) -> np.ndarray:
    """[rows] how clear each served label is, up to 1. At a cut between two classes it is 0.5."""
    merit = _weighted(probabilities.astype(np.float32), weights).astype(np.float64)
    if cut is not None:
        own, merit[:, cut.place] = probabilities[:, cut.place].astype(np.float64), 0
        merit *= (cut.value * (1 - own) / merit.sum(1).clip(1e-300))[:, None]
        merit[:, cut.place] = own * (1 - cut.value)
    labels = served_labels(probabilities, weights, cut)
    return merit[np.arange(len(merit)), labels] / merit.sum(1).clip(1e-300)


def _weighted(probabilities: np.ndarray, weights: LabelWeights) -> np.ndarray:
    return probabilities * np.asarray(weights if weights is not None else 1, np.float32)
