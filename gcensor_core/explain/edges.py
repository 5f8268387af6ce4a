"""One ego-graph's edges as users think of them: undirected, each once."""

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch


class UndirectedEdges:
    """For a CPU batch of one ego. `far` and `near` are slots, and slot 0 is the ego."""

    def __init__(self, batch: EgoBatch) -> None:
        source, target, reverse = batch.source.numpy(), batch.target.numpy(), batch.reverse.numpy()
        # Slots are ordered by distance, so the greater slot is never the nearer end.
        listed = (reverse < 0) | (source > target)
        self.far = np.maximum(source, target)[listed]
        self.near = np.minimum(source, target)[listed]
        self.hop = 1 + np.searchsorted(batch.slots_within, self.near, side="right")
        number = np.cumsum(listed) - 1
        self._of_directed = np.where(listed, number, number[reverse])
        self._slots = batch.slots_within[-1]

    def __len__(self) -> int:
        return len(self.far)

    def total(self, directed: Tensor) -> np.ndarray:
        """Sum one value per direction into one per edge."""
        return np.bincount(self._of_directed, directed.numpy(), len(self)).astype(np.float64)

    def mean(self, directed: Tensor) -> np.ndarray:
        return self.total(directed) / self.total(torch.ones_like(directed))

    def mask(self, kept: np.ndarray) -> Tensor:
        """Spread flags [views, edges] over both directions."""
        return torch.from_numpy(kept[:, self._of_directed].astype(np.float64))

    def connected(self, kept: np.ndarray) -> np.ndarray:
        """Which of the kept edges have a path of kept edges to the ego."""
        links = (np.ones(kept.sum()), (self.far[kept], self.near[kept]))
        _, component = connected_components(sp.coo_array(links, (self._slots,) * 2), directed=False)
        return kept & (component[self.near] == component[0])
