"""How each ego's log-odds change with the weight of each of its edges."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.base.interrupts import interruption_point
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.masks import in_passes
from gcensor_core.nn.classifier import Classifier, log_odds


class Gradient(NamedTuple):
    values: np.ndarray  # [views, edges], and 0 for an edge that the view lacks
    predictions: Tensor  # [egos, classes] the log-probabilities in the first view


def mask_gradient(
    encoder: Classifier, edges: UndirectedEdges, weights: np.ndarray, label: Tensor | None = None
) -> Gradient:
    """In each view of `weights` [views, edges], the gradient of the log-odds of `label` [egos].

    By default that is the class which the first view predicts.
    """
    values, predictions = list[np.ndarray](), []
    for part in in_passes(encoder, edges, weights):
        interruption_point()
        with torch.enable_grad():
            mask = edges.mask(part).requires_grad_()
            views = encoder(edges.batch, mask)
            label = encoder.labels(views[0]) if label is None else label
            odds = log_odds(views, label).sum()
            (gradient,) = torch.autograd.grad(odds, mask, materialize_grads=True)
        values += map(edges.total, gradient)
        predictions.append(views.detach()[0])
    return Gradient(np.stack(values) * (weights > 0), predictions[0])
