"""How well scores rank one class above the rest.

The tests hold these to scikit-learn's, whose import would add seconds to every job.
"""

import numpy as np

Curve = tuple[np.ndarray, np.ndarray]


def roc_curve(truth: np.ndarray, score: np.ndarray) -> Curve:
    """False and true positive rates, from (0, 0). `truth` holds both True and False."""
    hits, false_alarms = _counts(truth, score)
    return np.append(0, false_alarms / false_alarms[-1]), np.append(0, hits / hits[-1])


def pr_curve(truth: np.ndarray, score: np.ndarray) -> Curve:
    """Recall and precision, from (0, 1)."""
    hits, false_alarms = _counts(truth, score)
    return np.append(0, hits / hits[-1]), np.append(1, hits / (hits + false_alarms))


def roc_auc(truth: np.ndarray, score: np.ndarray) -> float:
    false_rate, true_rate = roc_curve(truth, score)
    return float(np.trapezoid(true_rate, false_rate))


def pr_auc(truth: np.ndarray, score: np.ndarray) -> float:
    """Average precision."""
    recall, precision = pr_curve(truth, score)
    return float(np.diff(recall) @ precision[1:])


def _counts(truth: np.ndarray, score: np.ndarray) -> Curve:
    """The true and the false cases at or above each distinct score, from the highest."""
    _, level = np.unique(-score, return_inverse=True)
    return np.bincount(level, truth).cumsum(), np.bincount(level, ~truth).cumsum()
