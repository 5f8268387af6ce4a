"""Features for a graph that has none: the local degree profile (Cai and Wang, 2018)."""

from typing import TYPE_CHECKING, Protocol

import numpy as np
import scipy.sparse as sp

from gcensor_core.data.node_types import NodeType

if TYPE_CHECKING:
    import pyarrow as pa

DEGREE_FEATURES = 5


class GraphLike(Protocol):
    """What the features read of a `Graph`, which itself depends on them."""

    @property
    def indptr(self) -> np.ndarray: ...
    @property
    def indices(self) -> np.ndarray: ...
    @property
    def x(self) -> np.ndarray | sp.csr_array: ...
    @property
    def y(self) -> np.ndarray: ...
    @property
    def split(self) -> np.ndarray | None: ...
    @property
    def table(self) -> "pa.Table | None": ...
    @property
    def node_types(self) -> tuple[NodeType, ...]: ...


def degree_profile(graph: GraphLike, first: int = 0) -> np.ndarray:
    """[nodes from `first` on, 5]: log degree, and its minimum, maximum, mean and spread nearby."""
    indptr = graph.indptr[first:]
    degrees = np.diff(indptr)
    profile = np.zeros((len(degrees), DEGREE_FEATURES))
    profile[:, 0] = np.log1p(degrees)
    linked = degrees > 0
    if linked.any():
        nearby = np.log1p(np.diff(graph.indptr))[graph.indices[indptr[0] :]]
        starts, counts = indptr[:-1][linked] - indptr[0], degrees[linked]
        low, high = np.minimum.reduceat(nearby, starts), np.maximum.reduceat(nearby, starts)
        mean = np.add.reduceat(nearby, starts) / counts
        variance = np.add.reduceat(np.square(nearby, out=nearby), starts) / counts - mean**2
        profile[linked, 1:] = np.stack([low, high, mean, np.sqrt(variance.clip(0))], 1)
    return profile.round(5)  # or scaling would magnify the rounding noise of a regular graph
