"""The part of an edge's score that says whether its ends speak for the ego's predicted class."""

import numpy as np
import torch
from torch import Tensor, nn

from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.kernels.jit import jit

GAIN = 2.0  # of each of the four inputs, at first


def class_affinity(graph: Graph, beliefs: np.ndarray, hops: int) -> np.ndarray:
    """[classes, classes] in (0, 1): above 0.5 where a class is unusually common near another.

    Plain agreement would do where neighbours share a class. This also serves where they do not,
    as in a motif whose nodes have several roles. `beliefs` is [nodes, classes].
    """
    reached, near = beliefs, np.zeros_like(beliefs)
    for _ in range(hops):
        reached = _neighbours_mean(graph.indptr, graph.indices, np.ascontiguousarray(reached))
        near += reached
    return affinity_of(beliefs, near)


def affinity_of(beliefs: np.ndarray, near: np.ndarray) -> np.ndarray:
    """`class_affinity`, from some nodes' beliefs and the sums of those along walks from them."""
    counts = beliefs.T @ near + 1e-6
    around = counts / counts.sum(1, keepdims=True)
    lift = around / (beliefs.mean(0) @ around)
    return lift / (1 + lift)


@jit
def _neighbours_mean(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A sparse product would first need a weight and a wide index for every edge."""
    out = np.zeros_like(values)
    for node in range(len(out)):
        share = out.dtype.type(1 / max(indptr[node + 1] - indptr[node], 1))
        for other in indices[indptr[node] : indptr[node + 1]]:
            for i in range(out.shape[1]):
                out[node, i] += share * values[other, i]
    return out


class Evidence(nn.Module):
    """Both ends' beliefs, with and without neighbours, against the ego's predicted class.

    The gains are positive, so more evidence always means a higher score. A scorer that is free to
    mix the beliefs learns to signal the label to the encoder in an arbitrary code instead.
    """

    affinity: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.log_gain = nn.Parameter(torch.zeros(2, 2))  # source or target, with or without
        self.register_buffer("affinity", torch.from_numpy(np.eye(classes, dtype=np.float32)))

    def forward(self, batch: EgoBatch, beliefs: Tensor) -> Tensor:
        """[edges], from `beliefs` [rows, 2, classes]."""
        own = beliefs.index_select(0, batch.row)
        wanted = self.affinity[own[: batch.slots_within[0], 0].argmax(1)]  # [egos, classes]
        support = (own * wanted.index_select(0, batch.owner)[:, None]).sum(2) - 0.5  # [slots, 2]
        as_source, as_target = GAIN * self.log_gain.exp() @ support.T
        return as_source.index_select(0, batch.source) + as_target.index_select(0, batch.target)
