"""Which of the user's columns each of a model's inputs came from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gcensor_core.answers.reasons import Kind, Of
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.features.schema import Encoding
from gcensor_core.data.graph import Graph
from gcensor_core.data.node_types import TYPE_COLUMN, id_prefix
from gcensor_core.ego.summaries import COUNTS

LISTED = 20  # entries; the rest are pooled
FAR_EDGES = " on their edges"  # follows the name of a column, for the edges beyond a node's own
POOLS: dict[Of, str] = {
    "node": "other columns",
    "neighbours": "other columns of neighbours",
    "edges": "other columns of edges",
}


class Source(NamedTuple):
    """One entry of the reasons, which stands for the next `width` inputs."""

    column: str
    of: Of
    kind: Kind
    width: int = 1
    encoding: Encoding | None = None  # of a column in a table
    # A column's position in a matrix of features, or a count's in a node's totals.
    position: int | None = None


class Columns:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.starts = np.cumsum([0, *(source.width for source in sources)])
        self._of_input = np.repeat(np.arange(len(sources)), np.diff(self.starts))
        owner = np.array([source.of for source in sources])
        self._owned = {of: owner == of for of in POOLS}
        self._is_column = np.array([source.kind in ("column", "edges") for source in sources])
        far_counts = [(source.of, source.kind) == ("neighbours", "count") for source in sources]
        self._may_lack = self._is_column | np.array(far_counts)

    def total(self, inputs: np.ndarray) -> np.ndarray:
        """[sources] from one number for each input."""
        return np.bincount(self._of_input, inputs, len(self.sources))

    def lacking(self, inputs: np.ndarray) -> np.ndarray:
        """Flags on the inputs of what an ego-graph lacks altogether, which are all 0."""
        return (self._may_lack & (self.total(np.abs(inputs)) == 0))[self._of_input]

    def pooled(self, size: np.ndarray) -> tuple[list[int], dict[Of, np.ndarray]]:
        """The sources to list, largest first, and flags on those in each pool. None has size 0."""
        order = np.argsort(-size, kind="stable")
        order = order[size[order] > 0]
        listed = order[(np.arange(len(order)) < LISTED) | ~self._is_column[order]]
        rest = size > 0
        rest[listed] = False
        pools = {of: rest & owned for of, owned in self._owned.items()}
        return listed.tolist(), {of: flags for of, flags in pools.items() if flags.any()}


def node_columns(stored: Graph, transform: FeatureTransform | None, of: Of) -> Iterator[Source]:
    if transform is None or transform.arrays is not None:
        yield from (Source(name, of, "column", position=at) for at, name in _positions(stored))
    elif transform.structure is not None:
        yield Source("features computed from the edges", of, "count", transform.width)
    elif not transform.width:
        yield Source("constant", of, "count")
    else:
        yield from (Source(e.column, of, "column", e.width, e) for e in transform.encodings)


def edge_columns(transform: EdgeTransform | None, own: bool) -> Iterator[Source]:
    if transform is None:
        return
    named: list[tuple[str, int, Encoding | None]]
    named = [(encoding.column, encoding.width, encoding) for encoding in transform.encodings]
    for name, width, encoding in named + [("time", 1, None)] * (transform.time is not None):
        if own:
            yield Source(name, "edges", "column", width, encoding)
        else:
            yield Source(name + FAR_EDGES, "neighbours", "edges", width, encoding)


def edge_counts(transform: EdgeTransform | None) -> Iterator[Source]:
    """The counts in a node's totals. Those of one relation go together, so they are one entry."""
    if transform is None:
        yield Source("number of edges", "edges", "count", position=0)
        return
    types = [f"'{name}' " for name in transform.types] + ["other "] * transform.pools_types
    ways = ["incoming ", "outgoing "] if transform.directed else [""]
    names = [f"{way}{type}edges" for type in (types if len(types) > 1 else [""]) for way in ways]
    for relation, name in enumerate(names):
        rows = relation * (COUNTS + 2 * transform.width) + COUNTS - 1
        yield Source(f"number of {name}", "edges", "count", COUNTS, position=rows)


def _positions(graph: Graph) -> Iterator[tuple[int, str]]:
    """Features without names go by their positions, within their type's if there are several."""
    if len(types := graph.feature_types or graph.node_types) < 2:
        return enumerate(map(str, range(graph.num_features)))
    names = [f"{id_prefix(kind.name)}{at}" for kind in types for at in range(kind.features or 0)]
    return enumerate(names + [f"{TYPE_COLUMN} {kind.name}" for kind in types])
