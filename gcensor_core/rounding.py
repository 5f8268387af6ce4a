"""Why served numbers repeat exactly.

A matrix product rounds differently for different batch sizes and thread counts. The predictor
therefore computes in double precision and serves single precision, in which that noise is lost.
"""

import numpy as np
from torch import Tensor

from gcensor_core.answers import Prediction


def rounded(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)


def predictions_of(classes: tuple[str, ...], log_probabilities: Tensor) -> list[Prediction]:
    probabilities = rounded(log_probabilities.exp().numpy())
    return [
        Prediction(label=classes[best], probabilities=dict(zip(classes, row, strict=True)))
        for best, row in zip(probabilities.argmax(1), probabilities.tolist(), strict=True)
    ]
