"""What each edge does for this model's served prediction."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.answers.rounding import rounded
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import Inference, Ranking
from gcensor_core.inference.masks import masked, views_at_once
from gcensor_core.nn.classifier import log_odds

# Each exact effect takes a pass over the ego-graph. These limits keep the cost linear in its size.
MAX_EXACT = 128  # exact effects for one node
EXACT_BUDGET = 2**24  # directed edges that all those passes may read together


class Effects(NamedTuple):
    effect: np.ndarray  # [edges]
    exact: np.ndarray  # [edges]
    served: Tensor  # [egos, classes] the log-probabilities that they are effects on


@torch.no_grad()
def edge_effects(
    inference: Inference, edges: UndirectedEdges, ranking: Ranking, label: Tensor | None = None
) -> Effects:
    """The fall in its ego's log-odds of `label`, by default the predicted one, without each edge.

    The `ranking`, which must be for that label, estimates all effects. An ego's own edges are then
    removed in turn for their exact effects: all, or at a hub those with the largest estimates.
    """
    encoder = inference.method.encoder
    effect, whole = ranking.estimate.copy(), ranking.predictions[None]
    label = encoder.labels(whole[0]) if label is None else label
    exact = _worth_a_pass(inference, edges, effect)
    before, own = log_odds(whole, label)[0].cpu().numpy(), np.flatnonzero(exact)
    # A mask will not do where the other edges' scores change too, or where the layer is a plugin.
    if inference.method.predicts_on_positive or not encoder.exact_masks:
        for edge, ego, ends in zip(own, edges.ego[own], edges.nodes.T[own], strict=True):
            rescored = log_odds(_predict_without(inference, ends)[None], label[ego, None])
            effect[edge] = before[ego] - float(rescored)
        return Effects(effect, exact, whole[0])

    # The ego-graphs are disjoint, so one view can lack an edge of each.
    turn = np.full(len(edges), -1)
    turn[own] = np.arange(len(own)) - np.searchsorted(edges.ego[own], edges.ego[own])
    step, turns = views_at_once(encoder, edges), np.arange(turn.max(initial=-1) + 1)
    for start in range(0, len(turns), step):
        without = masked(encoder, edges, turn != turns[start : start + step, None])
        removed = np.flatnonzero((start <= turn) & (turn < start + step))
        ego, after = edges.ego[removed], log_odds(without, label).cpu().numpy()
        effect[removed] = before[ego] - after[turn[removed] - start, ego]
    return Effects(effect, exact, whole[0])


def _worth_a_pass(inference: Inference, edges: UndirectedEdges, estimate: np.ndarray) -> np.ndarray:
    """Flags on the edges that get an exact effect. Other egos in the batch make no difference."""
    own = np.flatnonzero(edges.hop == 1)
    own = own[np.lexsort((-np.abs(rounded(estimate[own])), edges.ego[own]))]
    ego = edges.ego[own]
    allowed = np.minimum(MAX_EXACT, EXACT_BUDGET // pass_costs(inference, edges).clip(1))
    flags = np.zeros(len(edges), bool)
    flags[own] = np.arange(len(own)) - np.searchsorted(ego, ego) < allowed[ego]
    return flags


def pass_costs(inference: Inference, edges: UndirectedEdges) -> np.ndarray:
    """[egos] roughly the directed edges that one exact effect reads."""
    sample, loader = edges.batch.host, inference.loader
    size = np.bincount(sample.owner[sample.target], minlength=edges.batch.slots_within[0])
    if inference.method.predicts_on_positive and inference.has_beliefs:
        # Scoring the edges again needs a new prediction for every node of the ego-graph.
        nodes = np.bincount(sample.owner)
        if inference.method.encoder.exact_masks:
            size = size + np.minimum(nodes * loader.reach, len(loader.graph.indices))
        else:  # under a plugin, those nodes share no work
            size = size + nodes * size
    return size * inference.edge_cost


def _predict_without(inference: Inference, ends: np.ndarray) -> Tensor:
    """The near end's prediction in a graph that lacks this edge."""
    return Inference(inference.method, inference.loader.without(ends[:, None])).predict(ends[1:])
