"""How far each edge speaks for its ego's label, and how that becomes a probability."""

import numpy as np
import torch
from scipy.special import expit

from gcensor_core.base.interrupts import interruption_point
from gcensor_core.ego.edges import Gradient, UndirectedEdges
from gcensor_core.inference.inference import THRESHOLD
from gcensor_core.inference.masks import in_passes
from gcensor_core.nn.classifier import Classifier, log_odds

PATH = (1.0, 0.5, 0.15)  # the weights of the own edges at which the gradient is taken
SURE = 0.9  # above this probability, support alone orders the edges


def support(
    encoder: Classifier, edges: UndirectedEdges, served: np.ndarray | None = None
) -> np.ndarray:
    """[edges] integrated gradients of the label's log-odds, as the ego's own edges fade.

    One gradient would miss an edge whose evidence the others repeat. The result is relative to the
    ego's own edges, and on a scale like a logit's: 0 for no effect, 3.6 for the root mean square of
    their effects, and as much below 0 for an edge that speaks against the label.
    """
    own = edges.hop == 1
    kept = np.ones(len(edges), bool) if served is None else served
    total, label = np.zeros(len(edges)), None
    for weights in in_passes(encoder, edges, np.where(own, np.array(PATH)[:, None], 1) * kept):
        interruption_point()
        with torch.enable_grad():
            mask = edges.mask(weights).requires_grad_()
            views = encoder(edges.batch, mask)
            first = label is None
            label = encoder.labels(views[0]) if label is None else label
            odds = log_odds(views, label).sum()
            (gradient,) = torch.autograd.grad(odds, mask, materialize_grads=True)
        if first:
            edges.gradient = Gradient(kept, edges.total(gradient[0]) * kept, views[:1].detach())
        total += edges.total(gradient.sum(0))
    total, ego, counted = total * kept, edges.ego, own * kept
    typical = np.sqrt(np.bincount(ego, total**2 * counted) / np.bincount(ego, counted).clip(1))
    return 2 * np.arcsinh(3 * total / (typical[ego] + 1e-9))


def ordered_by_support(
    encoder: Classifier,
    edges: UndirectedEdges,
    probability: np.ndarray,
    served: np.ndarray | None = None,
) -> np.ndarray:
    """Among edges that a scorer is sure of, put first those that speak for this ego's label.

    No edge crosses the threshold of the positive view.
    """
    rank = expit(support(encoder, edges, served) / 2)
    return np.where(
        probability >= THRESHOLD, probability.clip(0, SURE) + (1 - SURE) * rank, probability
    )


def along_paths(edges: UndirectedEdges, own: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """Combine each edge's `own` probability with that of the best path from it to its ego.

    An edge matters only if its message gets through, so every positive view is connected.
    """
    batch, found = edges.batch, np.empty_like(own)
    reached = np.zeros(batch.slots_within[-1])
    reached[: batch.slots_within[0]] = 1
    for hop in range(1, batch.hops + 1):
        here = np.flatnonzero(edges.hop == hop)
        near, far = edges.near[here], edges.far[here]
        found[here] = combine(own[here], np.maximum(reached[near], reached[far]))
        outward = far >= batch.slots_within[hop - 1]
        np.maximum.at(reached, far[outward], found[here][outward])
    return found
