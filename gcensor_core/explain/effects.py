"""What each edge does for this model's served prediction."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import Inference
from gcensor_core.nn.classifier import Classifier

VIEW_BUDGET = 2**23  # numbers in one pass's largest tensor, which bounds memory at hubs


class Effects(NamedTuple):
    effect: np.ndarray  # [edges]
    exact: np.ndarray  # [edges]
    served: Tensor  # [egos, classes] the log-probabilities that they are effects on


def log_odds(log_probabilities: Tensor, label: Tensor) -> Tensor:
    """[views, egos], for each ego's `label`."""
    chosen = label.view(1, -1, 1).expand(len(log_probabilities), -1, 1)
    others = log_probabilities.scatter(2, chosen, -torch.inf).logsumexp(2)
    return log_probabilities.gather(2, chosen).squeeze(2) - others


def first_order_effects(
    encoder: Classifier, edges: UndirectedEdges, served: np.ndarray
) -> tuple[np.ndarray, Tensor]:
    """The gradient of each ego's predicted log-odds for its served edges, and the predictions."""
    with torch.enable_grad():
        mask = edges.mask(served).requires_grad_()
        whole = encoder(edges.batch, mask)
        (gradient,) = torch.autograd.grad(log_odds(whole, whole[0].argmax(1)).sum(), mask)
    return edges.total(gradient) * served, whole.detach()


@torch.no_grad()
def under_masks(encoder: Classifier, edges: UndirectedEdges, kept: np.ndarray) -> Tensor:
    """[views, egos, classes] for flags [views, edges], a few views at a time."""
    step = _views_at_once(encoder, edges)
    parts = np.split(kept, range(step, len(kept), step))
    return torch.cat([encoder(edges.batch, edges.mask(part)) for part in parts])


@torch.no_grad()
def edge_effects(inference: Inference, edges: UndirectedEdges, served: np.ndarray) -> Effects:
    """The fall in its ego's predicted log-odds without each edge.

    Each of an ego's own edges is removed in turn. The others share one gradient.
    """
    encoder = inference.method.encoder
    effect, whole = first_order_effects(encoder, edges, served)
    label, exact = whole[0].argmax(1), edges.hop == 1
    before, own = log_odds(whole, label)[0].numpy(), np.flatnonzero(exact)
    if inference.method.predicts_on_positive or not encoder.exact_masks:
        for edge, ego in zip(own.tolist(), edges.ego[own], strict=True):
            rescored = log_odds(_rescored(inference, edges, edge)[None], label[ego, None])
            effect[edge] = before[ego] - float(rescored)
        return Effects(effect, exact, whole[0])

    # The ego-graphs are disjoint, so one view can lack an edge of each.
    turn = np.full(len(edges), -1)
    turn[own] = np.arange(len(own)) - np.searchsorted(edges.ego[own], edges.ego[own])
    step, turns = _views_at_once(encoder, edges), np.arange(turn.max(initial=-1) + 1)
    for start in range(0, len(turns), step):
        without = encoder(edges.batch, edges.mask(turn != turns[start : start + step, None]))
        removed = np.flatnonzero((start <= turn) & (turn < start + step))
        ego, after = edges.ego[removed], log_odds(without, label).numpy()
        effect[removed] = before[ego] - after[turn[removed] - start, ego]
    return Effects(effect, exact, whole[0])


def _rescored(inference: Inference, edges: UndirectedEdges, edge: int) -> Tensor:
    """For where a mask will not do: the other edges' scores move, or the layer is a plugin."""
    ends = edges.nodes[:, [edge]]
    return Inference(inference.method, inference.loader.without(ends)).predict(ends[1])


def _views_at_once(encoder: Classifier, edges: UndirectedEdges) -> int:
    slots = edges.batch.slots_within[-2 if encoder.exact_masks else -1]
    return max(1, VIEW_BUDGET // max(slots * encoder.classify.in_features, len(edges)))
