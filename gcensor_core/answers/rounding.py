"""Why served numbers repeat exactly.

A matrix product rounds differently for different batch sizes and thread counts. The predictor
therefore computes in double precision and serves single precision, in which that noise is lost.
"""

from typing import Any

import numpy as np
from torch import Tensor


def rounded(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)


def verdicts(
    classes: tuple[str, ...], log_probabilities: Tensor, labels: Tensor
) -> list[dict[str, Any]]:
    """The fields of a `Prediction`, for each row."""
    probabilities = rounded(log_probabilities.exp().numpy())
    return [
        {"label": classes[best], "probabilities": dict(zip(classes, row, strict=True))}
        for best, row in zip(labels.tolist(), probabilities.tolist(), strict=True)
    ]
