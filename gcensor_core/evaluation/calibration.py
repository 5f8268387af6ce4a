"""Making the served probabilities true rates, as far as the validation nodes show them."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

TEMPERATURES = (0.1, 100.0)
LARGEST_OFFSET = 10.0


def calibrate(
    scores: np.ndarray, y: np.ndarray, class_weights: np.ndarray | None = None
) -> tuple[float, tuple[float, ...]]:
    """A temperature that divides the class scores, and an offset to add to each class's score.

    Training with class weights adds their logarithms to the scores, which the offsets take away
    again. The offsets are fitted freely only if the labels clearly call for that, by the Bayesian
    information criterion, since a few validation nodes would otherwise move predictions by chance.
    """
    nodes, classes = scores.shape
    tilt = np.zeros(classes) if class_weights is None else np.log(class_weights)
    untilted = scores.astype(np.float64) - tilt
    plain, free = (_fit(untilted, y, largest) for largest in (0, LARGEST_OFFSET))
    clear = nodes * (plain[0] - free[0]) > (classes - 1) * math.log(nodes + 2) / 2
    _, temperature, offsets = free if clear else plain
    return temperature, tuple((offsets - tilt / temperature).round(4).tolist())


def _fit(scores: np.ndarray, y: np.ndarray, largest: float) -> tuple[float, float, np.ndarray]:
    """The mean loss, the temperature and the offsets.

    One label in len(y) + 2 is taken to be wrong. Otherwise a few validation nodes without a
    mistake would make the model certain of everything.
    """
    classes, doubt = scores.shape[1], 1 / (len(y) + 2)
    target = np.full_like(scores, doubt / (classes - 1))
    target[range(len(y)), y] = 1 - doubt

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        found = log_softmax(values[0] * scores + values[1:], 1)
        slope = (np.exp(found) - target) / len(y)
        return -(target * found).sum() / len(y), np.append((slope * scores).sum(), slope.sum(0))

    bounds = [(1 / TEMPERATURES[1], 1 / TEMPERATURES[0]), *[(-largest, largest)] * classes]
    best = minimize(loss, np.eye(1, classes + 1)[0], jac=True, bounds=bounds, method="L-BFGS-B")
    return best.fun, round(float(1 / best.x[0]), 4), best.x[1:]
