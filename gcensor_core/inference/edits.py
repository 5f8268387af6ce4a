"""Changes to a graph that last for one request. Nothing stored is changed or copied."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gcensor_core.answers.results import NewEdge, NewNode, Prediction, WhatIf, as_new_edge
from gcensor_core.base.errors import InputError, NotFoundError
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.batch import Loader
from gcensor_core.inference.edge_reader import EdgeReader

Node = str | int  # ids are text; a number stands for its digits
Pairs = Sequence[tuple[Node, Node]]
NewEdges = Sequence[tuple[Node, Node] | NewEdge | Mapping[str, Any]]
NewNodes = Sequence[NewNode | Mapping[str, Any]]


class Edits:
    """New nodes take the rows after the graph's own. An added edge can be removed again.

    `added` and `removed` are pairs of nodes [2, pairs], and `added` has only those that the graph
    does not join. If the graph has an edge table, `rows` has a row for every added edge.
    """

    def __init__(
        self,
        graph: Graph,
        reader: EdgeReader,
        remove_edges: Pairs = (),
        add_edges: NewEdges = (),
        new_nodes: NewNodes = (),
    ) -> None:
        self.graph, self.warnings = graph, list[str]()
        self.new_nodes = [_new_node(node, index) for index, node in enumerate(new_nodes)]
        self._new_rows: dict[str, int] = {}
        for row, node in enumerate(self.new_nodes, graph.num_nodes):
            if self._knows(node.id):
                raise InputError("new_nodes", f"{node.id!r} is already a node. Give a new id.")
            self._new_rows[node.id] = row

        edges = [_new_edge(edge, index) for index, edge in enumerate(add_edges)]
        listed = self._pairs([(edge.source, edge.target) for edge in edges], "add_edges")
        self.rows = reader.read(edges, _ends(listed)) if edges else None
        self.warnings += reader.unread(edges)
        added, repeated = set(), set()
        for a, b in listed:
            if a == b:
                message = f"{self.id_of(a)!r} is at both ends. A node always sees itself."
                raise InputError("add_edges", message)
            if not self._stored(a, b):
                added.add((min(a, b), max(a, b)))
            elif reader.feeds_model:
                repeated.add((min(a, b), max(a, b)))
            else:
                self.warnings.append(f"The graph already has an edge {self.between(a, b)}.")
        removed = self._pairs(remove_edges, "remove_edges")
        for a, b in removed:
            if not (self._stored(a, b) or (min(a, b), max(a, b)) in added):
                raise InputError(
                    "remove_edges",
                    f"The graph has no edge {self.between(a, b)}. "
                    "A node's explanation lists the edges near it.",
                )
        self.added, self.removed = _ends(sorted(added)), _ends(removed)
        self._repeated = _ends(sorted(repeated))
        lasting = (added | repeated) - {(min(pair), max(pair)) for pair in removed}
        self._joined = [pair for pair in listed if (min(pair), max(pair)) in lasting]
        stored = {(min(pair), max(pair)): pair for pair in removed if self._stored(*pair)}
        self._parted, self._new_pairs = list(stored.values()), lasting & added

    def __bool__(self) -> bool:
        return bool(self.new_nodes or self.added.size or self.removed.size or self._repeated.size)

    def what_if(self, real: Prediction | None) -> WhatIf | None:
        """The edits that leave the graph changed, or None if there are none."""
        if not (self._parted or self._joined or self.new_nodes):
            return None
        return WhatIf(
            remove_edges=[(self.id_of(a), self.id_of(b)) for a, b in self._parted],
            add_edges=[(self.id_of(a), self.id_of(b)) for a, b in self._joined],
            new_nodes=[node.id for node in self.new_nodes],
            real=real,
        )

    def degree(self, row: int) -> int:
        """A node's number of neighbours in the changed graph."""
        stored = int(np.diff(self.graph.indptr[row : row + 2]).sum())  # 0 for a new node
        gained = sum(row in pair for pair in self._new_pairs)
        return stored + gained - sum(row in pair for pair in self._parted)

    def neighbours(self, row: int) -> np.ndarray:
        """A node's neighbours in the changed graph, in ascending order."""
        graph = self.graph
        stored = graph.indices[slice(*graph.indptr.take([row, row + 1], mode="clip"))]
        gained, lost = (ends[::-1][ends == row] for ends in (self.added, self.removed))
        return np.setdiff1d(np.concatenate([stored, gained]), lost)

    def row_of(self, node: Node, field: str) -> int:
        return self._new_rows.get(str(node)) or self.graph.row_of(str(node), field)

    def id_of(self, row: int) -> str:
        new = row - self.graph.num_nodes
        return self.graph.id_of(row) if new < 0 else self.new_nodes[new].id

    def between(self, a: int, b: int) -> str:
        return f"between {self.id_of(a)!r} and {self.id_of(b)!r}"

    def unseen(self, loader: Loader, rows: np.ndarray, counts: bool) -> list[str]:
        """A warning for each changed edge that can carry no message to any of these nodes.

        `counts` says whether the model reads nodes' totals over all their edges.
        """
        changed = np.hstack([self.removed, self.added, self._repeated])
        if not changed.size:
            return []

        seen = np.zeros(changed.shape[1], bool)
        labelled = np.stack([loader.labels_of(end) != UNLABELLED for end in changed])
        counted = (np.isin(changed, rows) & labelled[::-1]).any(0)
        for batch in replace(loader, removed=None).shared_batches(rows):
            sampled = batch.nodes[batch.host.row[np.stack([batch.host.source, batch.host.target])]]
            seen |= np.isin(self.graph.edge_keys(changed), self.graph.edge_keys(sampled))
            if counts:
                counted |= np.isin(changed, batch.nodes[: batch.rows_within[-2]]).any(0)
        also = " It still counts in the totals of its ends, so the change can move the answer."
        return [
            f"The edge {self.between(a, b)} is outside the sample that the model sees for these "
            "nodes, so it carried no message to them." + also * bool(total)
            for a, b, total in np.vstack([changed, counted])[:, ~seen].T.tolist()
        ]

    def _knows(self, node: str) -> bool:
        try:
            self.row_of(node, "")
        except NotFoundError:
            return False
        return True

    def _stored(self, a: int, b: int) -> bool:
        return max(a, b) < self.graph.num_nodes and self.graph.has_edge(a, b)

    def _pairs(self, pairs: Pairs, field: str) -> list[tuple[int, int]]:
        if any(isinstance(pair, str | Mapping) or len(pair) != 2 for pair in pairs):
            raise InputError(field, "Give a list of edges, each as a pair of node ids.")
        try:
            return [(self.row_of(a, field), self.row_of(b, field)) for a, b in pairs]
        except NotFoundError as error:  # the request is at fault, not its address
            raise InputError(field, error.message) from None


def _ends(pairs: list[tuple[int, int]]) -> np.ndarray:
    return np.array(pairs, np.int64).reshape(-1, 2).T


def _new_edge(edge: Any, index: int) -> NewEdge:
    if isinstance(edge, Mapping):
        edge = dict(edge)
    elif isinstance(edge, Iterable) and not isinstance(edge, str | NewEdge):
        edge = list(map(str, edge))
    try:
        return NewEdge.parse(as_new_edge(edge))
    except InputError as fault:
        raise InputError(f"add_edges.{index}.{fault.field}".rstrip("."), fault.message) from None


def _new_node(node: NewNode | Mapping[str, Any], index: int) -> NewNode:
    try:
        return NewNode.parse(node)
    except InputError as fault:
        raise InputError(f"new_nodes.{index}.{fault.field}".rstrip("."), fault.message) from None
