"""The edges of disjoint ego-graphs as users think of them: undirected, each once."""

import numpy as np
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.kernels.devices import send
from gcensor_core.kernels.jit import jit


class UndirectedEdges:
    """`far` and `near` are slots. Arrays live on the CPU, and masks on the batch's device."""

    def __init__(self, batch: EgoBatch) -> None:
        self.batch = batch
        source, target, reverse = batch.host.source, batch.host.target, batch.host_reverse
        # Slots are ordered by distance, so the greater slot is never the nearer end.
        listed = (reverse < 0) | (source > target)
        self.far = np.maximum(source, target)[listed]
        self.near = np.minimum(source, target)[listed]
        self.hop = 1 + np.searchsorted(batch.slots_within, self.near, side="right")
        self.ego = batch.host.owner[self.near]  # the position of its ego in the batch
        own = np.flatnonzero(self.hop == 1)
        self.own = own[np.argsort(self.ego[own], kind="stable")]  # the egos' own edges, by ego
        number = np.cumsum(listed) - 1
        self._of_directed = np.where(listed, number, number[reverse])

    def __len__(self) -> int:
        return len(self.far)

    @property
    def nodes(self) -> np.ndarray:
        """[2, edges] the far and the near end, as nodes of the graph."""
        return self.batch.nodes[self.batch.host.row[np.stack([self.far, self.near])]]

    def total(self, directed: Tensor) -> np.ndarray:
        """Sum one value per direction into one per edge."""
        return np.bincount(self._of_directed, directed.cpu().numpy(), len(self)).astype(np.float64)

    def mean(self, directed: Tensor) -> np.ndarray:
        return self.total(directed) / np.bincount(self._of_directed, minlength=len(self))

    def mask(self, kept: np.ndarray) -> Tensor:
        """Spread flags, [edges] or [views, edges], over both directions."""
        like = self.batch.walk
        return send(kept.take(self._of_directed, -1), like.device, like.dtype)

    def connected(self, kept: np.ndarray) -> np.ndarray:
        """Which of the kept edges have a path of kept edges to their ego."""
        root = _components(self.batch.slots_within[-1], self.far[kept], self.near[kept])
        return kept & (root[self.near] < self.batch.slots_within[0])  # the egos come first


def places(ego: np.ndarray) -> np.ndarray:
    """For edges that are sorted by `ego`, how many of the same ego's come before each."""
    return np.arange(len(ego)) - np.searchsorted(ego, ego)


@jit
def _components(slots: int, far: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The lowest slot of each slot's connected component, by union-find with path halving."""
    parent = np.arange(slots)
    for edge in range(len(far)):
        a, b = far[edge], near[edge]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        parent[max(a, b)] = min(a, b)
    for slot in range(slots):
        parent[slot] = parent[parent[slot]]
    return parent
