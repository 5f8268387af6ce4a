"""A row of numbers for each node that sums up its neighbourhood, for trees to learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from gcensor_core.data.features.arrays import Matrix
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.lazy_rows import LazyRows

NODE_WIDTH = 64  # the most numbers that stand for a node's columns among its neighbours
OWN_WIDTH = 192  # further columns, which only the node's own row has
EDGE_WIDTH = 32  # the most numbers that stand for an edge's columns, times the relations
BY_RELATION = 128  # the most numbers of one kind that all relations together bring from neighbours
MOST_NUMBERS = 2**26  # nodes times the numbers that each passes on
FIT_ON = 5000  # rows from which the directions of wide features are found


@dataclass(frozen=True)
class Narrowing:
    """Keeps the fullest columns, which are the numeric ones, and compresses all the others."""

    kept: np.ndarray
    directions: np.ndarray  # [columns, components]
    further: np.ndarray  # the compressed columns that most rows fill

    @classmethod
    def fit(cls, x: Matrix, width: int) -> Self:
        if x.shape[1] <= width:
            return cls(np.arange(x.shape[1]), np.empty((x.shape[1], 0), np.float32), np.arange(0))
        sample = x[np.linspace(0, x.shape[0] - 1, min(x.shape[0], FIT_ON)).astype(np.int64)]
        filled = (sample != 0).sum(0)
        kept = np.argsort(-filled, stable=True)[: width // 2]
        others = np.ones(x.shape[1], np.float32)
        others[kept] = 0
        *_, directions = randomized_svd(
            sample @ sp.diags_array(others), width - len(kept), n_iter=4, random_state=0
        )
        return cls(kept, directions.T, np.flatnonzero(others * filled > sample.shape[0] / 2))

    def apply(self, x: Matrix) -> np.ndarray:
        return np.hstack([_dense(x[:, self.kept]), x @ self.directions], dtype=np.float32)


@dataclass(frozen=True)
class Encoders:
    """What is learnt from the graph that training sees, and then holds for later graphs too."""

    nodes: Narrowing
    edges: tuple[EdgeTransform, Narrowing] | None

    @classmethod
    def fit(cls, graph: Graph, edge_times: bool) -> Self:
        edges, table = None, graph.edge_table
        if table is not None and len(table):
            transform = EdgeTransform.fit(table, edge_times)
            sample = transform.apply(table.take(np.arange(0, len(table), len(table) // FIT_ON + 1)))
            edges = transform, Narrowing.fit(sample, EDGE_WIDTH // transform.relations)
        return cls(Narrowing.fit(graph.x, NODE_WIDTH), edges)


class Aggregates:
    """`known` is [nodes, classes]: a 1 for each label that other nodes may see.

    Only the nodes within two hops of the rows that are asked for are summed up.
    """

    def __init__(self, graph: Graph, encoders: Encoders, known: sp.csr_array) -> None:
        self._graph, self._encoders, self._known = graph, encoders, known
        labelled = np.flatnonzero(np.diff(known.indptr))
        self._known_near = sp.csr_array(graph.neighbours(labelled).T @ known[labelled])

    def of(self, rows: np.ndarray) -> np.ndarray:
        """[rows, numbers]. No number of a row depends on that node's own label."""
        rows, places = np.unique(rows, return_inverse=True)
        pairs, (relations, statistics) = self._graph.neighbours(rows), self._relations(rows)
        further = self._graph.x[rows][:, self._encoders.nodes.further[:OWN_WIDTH]]
        parts = [self._own(rows, statistics), _dense(further)]
        parts += [self._near[rows], _mean(pairs, self._near)]
        for counts in relations if len(relations) > 1 else ():
            known = self._known[:, : BY_RELATION // len(relations)]
            parts += [_mean(counts, self._by_relation), _shares(counts @ known)]
        parts += [_shares(self._known_near[rows]), _shares(self._two_steps(rows, pairs))]
        return np.hstack(parts, dtype=np.float32)[places]

    @cached_property
    def _near(self) -> LazyRows:
        """The mean of what a node's neighbours pass on: the first numbers of their own."""
        graph = self._graph
        passed = self._table(
            lambda nodes: self._own(nodes, self._relations(nodes)[1]),
            MOST_NUMBERS // graph.num_nodes,
        )
        return LazyRows(lambda nodes: _mean(graph.neighbours(nodes), passed), passed.shape)

    @cached_property
    def _by_relation(self) -> LazyRows:
        assert self._encoders.edges is not None
        return self._table(self._columns, BY_RELATION // self._encoders.edges[0].relations)

    def _table(self, numbers: Callable[[np.ndarray], np.ndarray], most: int) -> LazyRows:
        width = min(most, numbers(np.arange(1)).shape[1])
        return LazyRows(lambda nodes: numbers(nodes)[:, :width], (self._graph.num_nodes, width))

    def _columns(self, nodes: np.ndarray) -> np.ndarray:
        return self._encoders.nodes.apply(self._graph.x[nodes])

    def _own(self, nodes: np.ndarray, statistics: list[np.ndarray]) -> np.ndarray:
        degrees = self._graph.degrees(nodes).astype(np.float32)[:, None]
        return np.hstack([degrees, *statistics, self._columns(nodes)])

    def _two_steps(self, rows: np.ndarray, pairs: sp.csr_array) -> sp.csr_array:
        """Labels at the end of two steps, but for the walks that come back.

        A walk through a hub counts less. Its weight is a whole number, so that taking a node's own
        label away is exact, and leaves no rounding error by which trees could tell it.
        """
        weights = np.ceil(2**16 / self._graph.degrees(pairs.indices))
        first = sp.csr_array((weights, pairs.indices, pairs.indptr), pairs.shape)
        returning = sp.diags_array(first.sum(1)) @ self._known[rows]
        return (first @ self._known_near - returning) / 2**16

    def _relations(self, nodes: np.ndarray) -> tuple[list[sp.csr_array], list[np.ndarray]]:
        """For each type and direction, the counts of the edges of ascending nodes, and figures."""
        graph = self._graph
        if graph.edge_table is None or self._encoders.edges is None:
            return [], []
        (transform, narrowing), (into, out) = self._encoders.edges, graph.edge_table.rows_at(nodes)
        table = graph.edge_table.take(np.concatenate([out, into]))
        values, relation = narrowing.apply(transform.apply(table)), transform.relations_of(table)
        relation[: len(out)] += transform.directed
        sides = np.hstack([table.ends[:, : len(out)], table.ends[::-1, len(out) :]])
        here, there = np.searchsorted(nodes, sides[0]), sides[1]
        shape = len(nodes), graph.num_nodes
        matrices, statistics = [], []
        for index in range(transform.relations):
            ends = np.flatnonzero(relation == index)
            ends = ends[np.argsort(here[ends], stable=True)]
            counts = sp.csr_array(
                (np.ones(len(ends), np.float32), (here[ends], there[ends])), shape
            )
            matrices.append(counts)
            statistics.append(np.c_[counts.sum(1), np.diff(counts.indptr)].astype(np.float32))
            statistics.append(_statistics(values[ends], here[ends], len(nodes)))
        return matrices, statistics


def _statistics(values: np.ndarray, owners: np.ndarray, nodes: int) -> np.ndarray:
    """The sum, mean, spread, least and greatest of each node's values. `owners` ascend."""
    found = np.zeros((nodes, 5 * values.shape[1]), np.float32)
    if values.size:
        present, starts, counts = np.unique(owners, return_index=True, return_counts=True)
        total, squares = np.add.reduceat(values, starts), np.add.reduceat(values**2, starts)
        mean = total / counts[:, None]
        spread = np.sqrt((squares / counts[:, None] - mean**2).clip(0))
        ends = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        found[present] = np.hstack([total, mean, spread, *ends])
    return found


def _dense(x: Matrix) -> np.ndarray:
    return x.toarray() if isinstance(x, sp.sparray) else x


def _mean(counts: sp.csr_array, values: LazyRows) -> np.ndarray:
    return counts @ values.holding(counts.indices) / np.maximum(counts.sum(1), 1)[:, None]


def _shares(counts: sp.csr_array) -> np.ndarray:
    """Each class's share of the labels that a node sees, and how many those are."""
    total = counts.sum(1)[:, None]
    return np.hstack([counts.toarray() / np.where(total > 0, total, 1), total])
