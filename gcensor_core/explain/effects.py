"""What each edge does for this model's served prediction."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.answers.rounding import rounded
from gcensor_core.ego.edges import UndirectedEdges, places
from gcensor_core.inference.inference import Inference, Ranking
from gcensor_core.inference.masks import under_masks
from gcensor_core.inference.own_edges import is_local, under_own_masks
from gcensor_core.kernels.devices import send
from gcensor_core.nn.classifier import log_odds

# Each exact effect takes a pass over the ego-graph. These limits keep the cost linear in its size.
MAX_EXACT = 128  # exact effects for one node
EXACT_BUDGET = 2**24  # directed edges that all those passes may read together
NOISE = 1e-12  # a smaller effect comes from the order of sums, which differs between batches


class Effects(NamedTuple):
    effect: np.ndarray  # [edges]
    exact: np.ndarray  # [edges]
    served: Tensor  # [egos, classes] the log-probabilities that they are effects on
    also: Tensor  # [views, egos, classes] those in any other views that were asked for


@torch.no_grad()
def edge_effects(
    inference: Inference,
    edges: UndirectedEdges,
    ranking: Ranking,
    label: Tensor | None = None,
    wanted: np.ndarray | bool = True,
    also: np.ndarray | None = None,
) -> Effects:
    """The fall in its ego's log-odds of `label`, by default the predicted one, without each edge.

    The `ranking`, which must be for that label, estimates all effects. An ego's own edges are then
    removed in turn for their exact effects: all, or at a hub those with the largest estimates.
    An edge that is not flagged as `wanted` keeps its estimate. The views `also` [views, edges] are
    predicted in the same pass.
    """
    encoder, effect, whole = inference.method.encoder, ranking.estimate.copy(), ranking.predictions
    label = encoder.labels(whole) if label is None else label
    exact = _worth_a_pass(inference, edges, effect) & wanted
    own = edges.own[exact[edges.own]]
    ego = send(edges.ego[own], whole.device)
    # A mask will not do where the other edges' scores change too, or where the layer is a plugin.
    if not len(own) or inference.method.predicts_on_positive or not encoder.exact_masks:
        without = _predict_without(inference, edges, own) if len(own) else whole[:0]
        others = whole[None][:0] if also is None else under_masks(encoder, edges, also)
    else:  # the ego-graphs are disjoint, so one view can lack an edge of each
        turn, turns = places(edges.ego[own]), np.full(len(edges), -1)
        turns[own] = turn
        kept = turns[edges.own] != np.arange(turn.max() + 1)[:, None]
        views = under_own_masks(inference, edges, ranking.served, kept, also)
        without, others = views[send(turn, whole.device), ego], views[len(kept) :]
    before, after = log_odds(torch.stack([whole[ego], without]), label[ego]).cpu().numpy()
    effect[own] = before - after
    return Effects(np.where(np.abs(effect) < NOISE, 0, effect), exact, whole, others)


def _worth_a_pass(inference: Inference, edges: UndirectedEdges, estimate: np.ndarray) -> np.ndarray:
    """Flags on the edges that get an exact effect. Other egos in the batch make no difference."""
    own = edges.own
    own = own[np.lexsort((-np.abs(rounded(estimate[own])), edges.ego[own]))]
    ego = edges.ego[own]
    allowed = np.minimum(MAX_EXACT, EXACT_BUDGET // np.maximum(1, pass_costs(inference, edges)))
    flags = np.zeros(len(edges), bool)
    flags[own] = places(ego) < allowed[ego]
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


def _predict_without(inference: Inference, edges: UndirectedEdges, own: np.ndarray) -> Tensor:
    """[own, classes] the prediction of each of these edges' egos in a graph that lacks the edge."""
    loader, ends = inference.loader, edges.nodes[:, own]
    groups = _independent(inference, edges, own)
    found = [
        Inference(inference.method, loader.without(ends[:, group])).predict(ends[1, group])
        for group in groups
    ]
    return torch.cat(found)[send(np.argsort(np.concatenate(groups)), loader.device)]


def _independent(inference: Inference, edges: UndirectedEdges, own: np.ndarray) -> list[list[int]]:
    """Groups of places in `own`, in which no removed edge touches what another's ego reads.

    An ego reads the edges of the inner nodes of its graph. A scorer's beliefs reach farther.
    """
    if not is_local(inference.method.encoder) or inference.has_beliefs:
        return [[place] for place in range(len(own))]
    sample, inner = edges.batch.host, edges.batch.slots_within[-2]
    reads = [set[int]() for _ in range(edges.batch.slots_within[0])]
    for ego, row in zip(sample.owner[:inner].tolist(), sample.row[:inner].tolist(), strict=True):
        reads[ego].add(row)
    groups: list[tuple[list[int], set[int], set[int]]] = []  # places, rows read, rows touched
    removals = np.stack([edges.ego[own], sample.row[edges.far[own]], sample.row[edges.near[own]]])
    for place, (ego, far, near) in enumerate(removals.T.tolist()):
        for members, read, touched in groups:
            if far not in read and near not in read and touched.isdisjoint(reads[ego]):
                members.append(place)
                read |= reads[ego]
                touched |= {far, near}
                break
        else:
            groups.append(([place], set(reads[ego]), {far, near}))
    return [members for members, _, _ in groups]
