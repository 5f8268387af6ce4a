"""Which nodes a model has learnt from, by id, so that it can be judged on others in any graph."""

from typing import NamedTuple, Self

import numpy as np

from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import NO_PART, PARTS
from gcensor_core.data.splits import rows_in


class Learnt(NamedTuple):
    """The ids of the nodes that a model trained and validated on."""

    train: tuple[str, ...]
    val: tuple[str, ...]

    @classmethod
    def of(cls, graph: Graph, split: np.ndarray) -> Self:
        return cls(*(tuple(map(graph.id_of, rows_in(split, p).tolist())) for p in cls._fields))

    def split_of(self, graph: Graph) -> np.ndarray:
        """Labelled nodes keep their part, and all other labelled nodes are for testing."""
        parts = {node: PARTS.index(p) for p, ids in zip(PARTS, self, strict=False) for node in ids}
        split, rows = (
            np.full(graph.num_nodes, NO_PART, np.int8),
            np.flatnonzero(graph.y != UNLABELLED),
        )
        test = PARTS.index("test")
        split[rows] = [parts.get(graph.id_of(row), test) for row in rows.tolist()]
        return split
