"""The raw value that stands beside a contribution, and the typical one to compare it with."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from pydantic_core import to_jsonable_python

from gcensor_core.answers.pictures.text import shortened
from gcensor_core.answers.reasons import Value
from gcensor_core.answers.results import NewNode
from gcensor_core.base.interrupts import interruptible
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.schema import Encoding, fold
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.explain.quality import at_most
from gcensor_core.explain.reasons.columns import Source
from gcensor_core.inference.edits import Edits
from gcensor_core.inference.inputs import raw_row
from gcensor_core.nn.block import Views

if TYPE_CHECKING:
    import pyarrow as pa

MOST_READ = 1000  # the neighbours, or the pairs of nodes, behind one mean
OWN_COUNT = ("edges", "count")
AVERAGED = ("number", "boolean")
NONE_KNOWN = "none known"


class Cells:
    """The raw cells of some egos, of their neighbours and of their own edges."""

    def __init__(
        self,
        edits: Edits,
        transform: FeatureTransform | None,
        batches: Sequence[EgoBatch],
        pairs: np.ndarray,
    ) -> None:
        """`pairs` [2, pairs] are the egos' own edges."""
        self._edits, self._transform = edits, transform
        self._pairs = pairs[:, at_most(np.arange(pairs.shape[1]), MOST_READ)]
        near = [b.nodes[b.host.row[b.slots_within[0] : b.slots_within[1]]] for b in batches]
        self._nodes = {
            "node": np.concatenate([batch.egos for batch in batches]),
            "neighbours": at_most(np.concatenate(near), MOST_READ),
        }
        self._totals = np.vstack([_totals(batch) for batch in batches])
        degrees = [
            b.host.degree[b.host.row[b.slots_within[0] : b.slots_within[1]]] for b in batches
        ]
        self._degrees = np.concatenate(degrees)  # of the neighbours
        self._matrices: dict[str, Any] = {}

    def value(self, source: Source, leaning: np.ndarray) -> Value:
        """For one ego. `leaning` says how far each of the source's inputs drives it."""
        encoding = source.encoding
        if encoding is not None and source.of == "node":
            return _plain(self._cells(source, encoding)[0])
        if encoding is not None and encoding.format.kind == "category":
            drive = dict(zip(encoding.tokens, leaning.tolist(), strict=False))
            seen = Counter(cell for cell in self._cells(source, encoding) if cell is not None)
            return _plain(max(seen, key=lambda c: (drive.get(str(c), 0), seen[c]), default=None))
        return self.average(source)

    def average(self, source: Source) -> Value:
        """Of numbers: their median over the egos, or their mean over neighbours or edges."""
        numbers = self._numbers(source)
        if not len(numbers := numbers[np.isfinite(numbers)]):
            return None
        flags = source.encoding is not None and source.encoding.format.kind == "boolean"
        one_each = (source.of == "node" and not flags) or (source.of, source.kind) == OWN_COUNT
        average = float(f"{np.median(numbers) if one_each else numbers.mean():.7g}")
        return int(average) if average.is_integer() and abs(average) < 2**53 else average

    def _numbers(self, source: Source) -> np.ndarray:
        if source.encoding is not None and source.encoding.format.kind in AVERAGED:
            return np.array(self._cells(source, source.encoding), np.float64)
        if source.position is None:
            return np.zeros(0)
        if source.kind == "count" and source.of == "neighbours":
            return self._degrees
        if source.kind == "count":
            return self._totals.reshape(len(self._totals), -1)[:, source.position]
        if source.of not in self._matrices:
            self._matrices[source.of] = self._matrix(self._nodes[source.of])
        return self._matrices[source.of][:, [source.position]].toarray().ravel().astype(np.float64)

    def _matrix(self, nodes: np.ndarray) -> sp.csc_array:
        graph, new = self._edits.graph, self._new(nodes)
        parts = [graph.x[nodes[nodes < graph.num_nodes]], *(raw_row(n, graph)[None] for n in new)]
        return sp.vstack(list(map(sp.csr_array, parts)), "csc")

    def _cells(self, source: Source, encoding: Encoding) -> list[Any]:
        if source.kind == "edges":
            return []
        tables = self._edge_tables if source.of == "edges" else self._node_tables[source.of]
        name = fold(encoding.column)
        return [cell for table in tables if name in table for cell in table[name].to_pylist()]

    def _new(self, nodes: np.ndarray) -> list[NewNode]:
        first = self._edits.graph.num_nodes
        return [self._edits.new_nodes[node - first] for node in nodes[nodes >= first].tolist()]

    @cached_property
    def _node_tables(self) -> dict[str, list[dict[str, "pa.ChunkedArray"]]]:
        from gcensor_core.data.features.records import records_table

        graph, transform, found = self._edits.graph, self._transform, {}
        assert graph.table is not None and transform is not None
        for of, nodes in self._nodes.items():
            tables = [graph.table.take(nodes[nodes < graph.num_nodes])]
            if records := [node.features for node in self._new(nodes)]:
                tables.append(records_table(transform.encodings, transform.unused, records))
            found[of] = list(map(_by_name, tables))
        return found

    @cached_property
    def _edge_tables(self) -> list[dict[str, "pa.ChunkedArray"]]:
        found = []
        for table in (self._edits.graph.edge_table, self._edits.rows):
            if table is not None and table.columns is not None and self._pairs.size:
                rows = [table.between(a, b) for a, b in interruptible(self._pairs.T.tolist())]
                found.append(_by_name(table.columns.take(np.concatenate(rows))))
        return found


def known_labels(batch: EgoBatch, classes: Sequence[str], label: int, favours: bool) -> str:
    """Of an ego's labelled neighbours, how many have its label, or else the commonest other."""
    known = Views(batch).edge_inputs.labelled_neighbours()[2]
    if not len(known):
        return NONE_KNOWN
    counts = np.bincount(known, minlength=len(classes))
    telling = counts * ((np.arange(len(classes)) == label) == favours)
    best = int((telling if telling.any() else counts).argmax())
    return f"{counts[best]:,} of {len(known):,} labelled '{classes[best]}'"


def _totals(batch: EgoBatch) -> np.ndarray:
    """[egos, relations, values]"""
    inputs = Views(batch).edge_inputs
    return inputs.totals.unflatten(0, (-1, inputs.relations))[: batch.slots_within[0]].numpy()


def _by_name(table: "pa.Table") -> dict[str, "pa.ChunkedArray"]:
    return dict(zip(map(fold, table.column_names), table.columns, strict=True))


def _plain(cell: Any) -> Value:
    if isinstance(cell, float) and not np.isfinite(cell):
        return None
    cell = to_jsonable_python(cell, bytes_mode="hex", fallback=str)
    if isinstance(cell, list):
        cell = ", ".join(map(str, cell))
    return cell if isinstance(cell, int | float | None) else shortened(str(cell))
