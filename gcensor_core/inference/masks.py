"""Predicting from many views of the same ego-graphs, in bounded memory."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.base.interrupts import interruption_point
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.nn.classifier import Classifier

VIEW_BUDGET = 2**23  # numbers in one pass's largest tensor, which bounds memory at hubs
VIEW_EDGES = 2**19  # edges in all the views of one pass, so that it can soon be interrupted


@torch.no_grad()
def under_masks(encoder: Classifier, edges: UndirectedEdges, kept: np.ndarray) -> Tensor:
    """[views, egos, classes] for flags [views, edges], a few views at a time."""
    return torch.cat([masked(encoder, edges, part) for part in in_passes(encoder, edges, kept)])


def masked(encoder: Classifier, edges: UndirectedEdges, kept: np.ndarray) -> Tensor:
    interruption_point()
    return encoder(edges.batch, edges.mask(kept))


def in_passes(
    encoder: Classifier, edges: UndirectedEdges, views: np.ndarray, read: int | None = None
) -> list[np.ndarray]:
    step = views_at_once(encoder, edges, read=read)
    return [views[start : start + step] for start in range(0, len(views), step)]


def views_at_once(
    encoder: Classifier, edges: UndirectedEdges, every_slot: bool = False, read: int | None = None
) -> int:
    """With `every_slot`, views differ in their features too, so even the last hop is not shared.

    `read` is the number of edges that a view reads, if that is not all.
    """
    slots = edges.batch.slots_within[-2 if encoder.exact_masks and not every_slot else -1]
    by_memory = VIEW_BUDGET // (slots * encoder.classify.in_features)
    return max(1, min(by_memory, VIEW_EDGES // max(1, read or len(edges))))
