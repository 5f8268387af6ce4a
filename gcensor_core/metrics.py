"""How predictions are scored."""

from typing import Literal, get_args

import torch.nn.functional as F
from torch import Tensor

EpochMetric = Literal["accuracy", "loss"]  # known after every epoch
MetricName = Literal[EpochMetric, "hold", "flip"]  # the last two only once a fit has ended
EPOCH_METRICS = get_args(EpochMetric)
Metrics = dict[str, float]


def score(log_probabilities: Tensor, y: Tensor) -> Metrics:
    return {
        "accuracy": (log_probabilities.argmax(1) == y).double().mean().item(),
        "loss": F.nll_loss(log_probabilities, y).item(),
    }


def merit(metrics: Metrics, name: MetricName) -> tuple[float, float]:
    """A key that is greater for better metrics. Ties go to the lower loss.

    A rate that could not be measured, as for a model that uses no edges, counts as 0.
    """
    return (-metrics["loss"] if name == "loss" else metrics.get(name, 0), -metrics["loss"])
