"""How far each edge speaks for its ego's label, and how that becomes a probability."""

import numpy as np
from scipy.special import expit

from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.gradients import Gradient, mask_gradient
from gcensor_core.inference.inference import THRESHOLD, EdgeScores
from gcensor_core.nn.classifier import Classifier

PATH = (1.0, 0.5, 0.15)  # the weights of the own edges at which the gradient is taken
SURE = 0.9  # above this probability, support alone orders the edges


def support(
    encoder: Classifier, edges: UndirectedEdges, served: np.ndarray | None = None
) -> tuple[np.ndarray, Gradient]:
    """[edges] integrated gradients of the label's log-odds, as the ego's own edges fade.

    One gradient would miss an edge whose evidence the others repeat. The result is relative to the
    ego's own edges, and on a scale like a logit's: 0 for no effect, 3.6 for the root mean square of
    their effects, and as much below 0 for an edge that speaks against the label.

    The gradient that it was summed from comes with it.
    """
    own = edges.hop == 1
    kept = np.ones(len(edges), bool) if served is None else served
    gradient = mask_gradient(encoder, edges, np.where(own, np.array(PATH)[:, None], 1) * kept)
    total, ego, counted = gradient.values.sum(0), edges.ego, own * kept
    typical = np.sqrt(np.bincount(ego, total**2 * counted) / np.bincount(ego, counted).clip(1))
    return 2 * np.arcsinh(3 * total / (typical[ego] + 1e-9)), gradient


def ordered_by_support(
    encoder: Classifier,
    edges: UndirectedEdges,
    probability: np.ndarray,
    served: np.ndarray | None = None,
) -> EdgeScores:
    """Among edges that a scorer is sure of, put first those that speak for this ego's label.

    No edge crosses the threshold of the positive view.
    """
    scores, gradient = support(encoder, edges, served)
    ordered = probability.clip(0, SURE) + (1 - SURE) * expit(scores / 2)
    return EdgeScores(np.where(probability >= THRESHOLD, ordered, probability), gradient)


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
        if hop < batch.hops:
            outward = far >= batch.slots_within[hop - 1]
            np.maximum.at(reached, far[outward], found[here][outward])
    return found
