"""How predictions are scored."""

from typing import Literal

import torch.nn.functional as F
from torch import Tensor

MetricName = Literal["accuracy", "loss"]
Metrics = dict[str, float]


def score(log_probabilities: Tensor, y: Tensor) -> Metrics:
    return {
        "accuracy": (log_probabilities.argmax(1) == y).double().mean().item(),
        "loss": F.nll_loss(log_probabilities, y).item(),
    }


def merit(metrics: Metrics, name: MetricName) -> tuple[float, float]:
    """A key that is greater for better metrics. Ties go to the lower loss."""
    return (-metrics[name] if name == "loss" else metrics[name], -metrics["loss"])
