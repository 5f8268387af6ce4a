"""Samples that stand for a large graph's nodes or edges. A small graph's are all taken."""

from collections.abc import Sequence

import numpy as np

from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.node_types import NodeType

MOST_UNLABELLED = 2**18  # of each type of node; more would not change a centre or a scale


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """All of them, or `most` from random places, in their order and perhaps with repeats."""
    if len(values) <= most:
        return values
    return values[np.sort(np.random.default_rng(0).integers(len(values), size=most))]


def typical_unlabelled(y: np.ndarray, types: Sequence[NodeType]) -> np.ndarray:
    """Rows without a label. Each type of node has a sample of its own, so none is missed."""
    rows = np.flatnonzero(y == UNLABELLED)
    of_types = np.split(rows, np.searchsorted(rows, np.cumsum([kind.nodes for kind in types])))
    return np.concatenate([thinned(part, MOST_UNLABELLED) for part in of_types])
