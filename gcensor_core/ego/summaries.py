"""What the rows of an edge table add up to, for each pair of nodes and for each node.

An *entry* stands for all the rows of one relation between a target and a source. Its values are
sums, so a node's totals are the sum of its entries, and a mask can take an entry's share away:

    1, 1 / the pair's entries, rows, each feature's sum, each feature's sum of squares

Summed over a node, the first two count its neighbours: in each relation, and in all.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.data.edge_table import EdgeTable, pair_keys
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.kernels.jit import jit

COUNTS = 3  # the values that come before the features
MOST_BYTES, BYTES_FOR_A_ROW = 16 * 10**9, 24  # the latter for each value, while entries are sorted


class Entries(NamedTuple):
    pair: np.ndarray  # [entries] ascending: a pair's key, or its place in a list of pairs
    relation: np.ndarray  # [entries]
    values: np.ndarray  # [entries, values]

    def take(self, places: np.ndarray) -> "Entries":
        return Entries(*(part.take(places, 0) for part in self))

    def of(self, keys: np.ndarray) -> "Entries":
        """Those of some pairs, whose places in `keys` become their `pair`."""
        pair, places = _find(self.pair, keys)
        return self.take(places)._replace(pair=pair)


@dataclass(frozen=True, eq=False)
class EdgeSummaries:
    transform: EdgeTransform
    stored: Entries
    # [nodes, relations, values] in float64, or taking a large entry away would leave its rounding.
    stored_totals: np.ndarray
    changed: Entries | None = None  # these replace the stored entries of their pairs

    @classmethod
    def of(cls, edges: EdgeTable, transform: EdgeTransform, nodes: int) -> Self:
        per_value = BYTES_FOR_A_ROW * len(edges) + 8 * nodes * transform.relations
        if (size := per_value * (COUNTS + 2 * transform.width)) > MOST_BYTES:
            raise InputError(
                "inputs.edges",
                f"Summing up {len(edges):,} edges with {transform.width:,} features, in "
                f"{transform.relations} types and directions, would take {size / 1e9:.0f} GB, and "
                f"the limit is {MOST_BYTES / 1e9:.0f}. Upload the data without its widest edge "
                "columns, or set this to false.",
            )
        entries = _merged(_entries_of_rows(edges, transform))
        group = (entries.pair >> 32) * transform.relations + entries.relation
        totals = np.empty((nodes * transform.relations, entries.values.shape[1]))
        for index, column in enumerate(entries.values.T):
            totals[:, index] = np.bincount(group, column, len(totals))
        return cls(transform, entries, totals.reshape(nodes, transform.relations, -1))

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.stored, self.stored_totals))

    def with_rows(self, edges: EdgeTable) -> Self:
        """With further rows, at a cost that does not depend on the stored ones."""
        new = _entries_of_rows(edges, self.transform)
        keys = np.unique(new.pair)
        old = self.stored.of(keys)
        return replace(self, changed=_merged(_joined(old._replace(pair=keys[old.pair]), new)))

    def entries(self, keys: np.ndarray) -> Entries:
        """Of the pairs `keys`. Each entry's `pair` is a place in them."""
        found = self.stored.of(keys)
        if self.changed is None:
            return found
        new = self.changed.of(keys)
        both = _joined(found.take(np.flatnonzero(~np.isin(found.pair, new.pair))), new)
        return both.take(np.argsort(both.pair, kind="stable"))

    def totals(self, nodes: np.ndarray, removed: np.ndarray | None) -> np.ndarray:
        """[nodes, relations, values] of distinct nodes, without the pairs `removed` [2, pairs]."""
        totals = self.stored_totals.take(nodes, 0, mode="clip")
        totals[nodes >= len(self.stored_totals)] = 0  # new nodes
        gone = np.empty((2, 0), np.int64) if removed is None else removed
        gone = pair_keys(*np.hstack([gone, gone[::-1]]))
        keys = np.union1d(gone, gone[:0] if self.changed is None else self.changed.pair)
        keys = keys[np.isin(keys >> 32, nodes)] if len(keys) else keys
        if len(keys):
            order, left = np.argsort(nodes), np.setdiff1d(keys, gone)
            for sign, pairs, found in (
                (-1, keys, self.stored.of(keys)),
                (1, left, self.entries(left)),
            ):
                place = order[np.searchsorted(nodes, pairs[found.pair] >> 32, sorter=order)]
                np.add.at(totals, (place, found.relation), sign * found.values)
        return totals


def _entries_of_rows(edges: EdgeTable, transform: EdgeTransform) -> Entries:
    """One for each end of each row, in no order."""
    (source, target), relation = edges.ends, transform.relations_of(edges)
    x = transform.apply(edges)
    values = np.hstack([np.ones((len(x), COUNTS), np.float32), x, x * x])
    at_source = Entries(pair_keys(source, target), relation + transform.directed, values)
    return _joined(Entries(pair_keys(target, source), relation, values), at_source)


def _joined(a: Entries, b: Entries) -> Entries:
    return Entries(*map(np.concatenate, zip(a, b, strict=True)))


def _merged(entries: Entries) -> Entries:
    """Sorted, with one entry for each pair and relation."""
    pair, relation, values = entries.take(np.lexsort((entries.relation, entries.pair)))
    starts = np.flatnonzero((np.diff(pair, prepend=-1) != 0) | (np.diff(relation, prepend=-1) != 0))
    pair, values = pair[starts], np.add.reduceat(values, starts)
    number = np.cumsum(np.diff(pair, prepend=-1) != 0)
    values[:, 0], values[:, 1] = 1, 1 / np.bincount(number)[number]
    return Entries(pair, relation[starts], values)


@jit
def _find(ordered: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every match, as its place in `keys` and its place in `ordered`."""
    first, end = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    low = high = matches = 0
    for i, key in enumerate(keys):
        if i == 0 or key >> 32 != keys[i - 1] >> 32:  # keys of one target come together
            low = np.searchsorted(ordered, key >> 32 << 32)
            high = np.searchsorted(ordered, (key >> 32) + 1 << 32)
        first[i] = end[i] = low + np.searchsorted(ordered[low:high], key)
        while end[i] < high and ordered[end[i]] == key:
            end[i] += 1
        matches += end[i] - first[i]
    which, places, done = np.empty(matches, np.int64), np.empty(matches, np.int64), 0
    for i in range(len(keys)):
        for place in range(first[i], end[i]):
            which[done], places[done] = i, place
            done += 1
    return which, places
