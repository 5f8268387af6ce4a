"""A row of numbers for each node that sums up its neighbourhood, for trees to learn from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from gcensor_core.data.features.arrays import Matrix
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.graph import Graph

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
    """`known` is [nodes, classes]: a 1 for each label that other nodes may see."""

    def __init__(self, graph: Graph, encoders: Encoders, known: sp.csr_array) -> None:
        shape = (graph.num_nodes,) * 2
        ones = np.ones(len(graph.indices), np.float32)
        self._pairs = sp.csr_array((ones, graph.indices, graph.indptr), shape)
        self._degrees = np.diff(graph.indptr).astype(np.float32)[:, None]
        self._relations, statistics = _relations(graph, encoders)
        self._x = encoders.nodes.apply(graph.x)
        self._whole, self._further = graph.x, encoders.nodes.further[:OWN_WIDTH]
        self._own = np.hstack([self._degrees, *statistics, self._x])
        self._near = _mean(self._pairs, self._own[:, : MOST_NUMBERS // graph.num_nodes])
        self._known = known
        self._known_near = self._pairs @ known

    def of(self, rows: np.ndarray) -> np.ndarray:
        """[rows, numbers]. No number of a row depends on that node's own label."""
        pairs = self._pairs[rows]
        parts = [self._own[rows], _dense(self._whole[rows][:, self._further])]
        parts += [self._near[rows], _mean(pairs, self._near)]
        width = BY_RELATION // max(len(self._relations), 1)
        x = np.ascontiguousarray(self._x[:, :width])
        for relation in self._relations if len(self._relations) > 1 else ():
            parts += [_mean(relation[rows], x), _shares(relation[rows] @ self._known[:, :width])]
        return np.hstack(
            [*parts, _shares(self._known_near[rows]), _shares(self._two_steps(rows))],
            dtype=np.float32,
        )

    def _two_steps(self, rows: np.ndarray) -> sp.csr_array:
        """Labels at the end of two steps, but for the walks that come back.

        A walk through a hub counts less. Its weight is a whole number, so that taking a node's own
        label away is exact, and leaves no rounding error by which trees could tell it.
        """
        weights = np.ceil(2**16 / np.maximum(self._degrees[:, 0], 1)).astype(np.float64)
        first = self._pairs[rows] @ sp.diags_array(weights)
        returning = sp.diags_array(first.sum(1)) @ self._known[rows]
        return (first @ self._known_near - returning) / 2**16


def _relations(graph: Graph, encoders: Encoders) -> tuple[list[sp.csr_array], list[np.ndarray]]:
    """For each type and direction, the counts of edges between nodes, and each node's figures."""
    if graph.edge_table is None or encoders.edges is None:
        return [], []
    table, (transform, narrowing), nodes = graph.edge_table, encoders.edges, graph.num_nodes
    values, at_target = narrowing.apply(transform.apply(table)), transform.relations_of(table)
    relation = np.concatenate([at_target + transform.directed, at_target])
    here, there = table.ends.ravel(), table.ends[::-1].ravel()
    matrices, statistics = [], []
    for index in range(transform.relations):
        ends = np.flatnonzero(relation == index)
        ends = ends[np.argsort(here[ends], stable=True)]
        counts = sp.csr_array(
            (np.ones(len(ends), np.float32), (here[ends], there[ends])), (nodes,) * 2
        )
        matrices.append(counts)
        statistics.append(np.c_[counts.sum(1), np.diff(counts.indptr)].astype(np.float32))
        statistics.append(_statistics(values[ends % len(table)], here[ends], nodes))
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


def _mean(counts: sp.csr_array, values: np.ndarray) -> np.ndarray:
    return counts @ values / np.maximum(counts.sum(1), 1)[:, None]


def _shares(counts: sp.csr_array) -> np.ndarray:
    """Each class's share of the labels that a node sees, and how many those are."""
    total = counts.sum(1)[:, None]
    return np.hstack([counts.toarray() / np.where(total > 0, total, 1), total])
