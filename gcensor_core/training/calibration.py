"""Temperature scaling: one number that makes served confidence match validation accuracy."""

import math

import torch.nn.functional as F
from scipy.optimize import minimize_scalar
from torch import Tensor

BOUNDS = (0.1, 100.0)


def fit_temperature(log_probabilities: Tensor, y: Tensor) -> float:
    """The divisor of the class scores that fits these labels best. It changes no predicted class.

    One label in len(y) + 2 is taken to be wrong. Otherwise a few validation nodes without a
    mistake would make the model certain of everything.
    """
    scores, classes = log_probabilities.double(), log_probabilities.shape[1]
    doubt = classes / max(classes - 1, 1) / (len(y) + 2)  # smoothing also feeds the right class

    def loss(log_temperature: float) -> float:
        return F.cross_entropy(scores / math.exp(log_temperature), y, label_smoothing=doubt).item()

    return round(math.exp(minimize_scalar(loss, bounds=list(map(math.log, BOUNDS))).x), 4)
