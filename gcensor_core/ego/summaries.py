"""What the rows of an edge table add up to, for each pair of nodes and for each node.

An *entry* stands for all the rows of one relation between a target and a source. Its values are
sums, so a node's totals are the sum of its entries, and a mask can take an entry's share away:

    1, 1 / the pair's entries, rows, each feature's sum, each feature's sum of squares

Summed over a node, the first two count its neighbours: in each relation, and in all.
"""

import threading
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.base.interrupts import interruption_point
from gcensor_core.data.edge_table import EdgeTable, pair_keys
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.lazy_rows import distinct
from gcensor_core.kernels.jit import jit

COUNTS = 3  # the values that come before the features
KEPT_BYTES, MOST_BYTES = 2 * 10**9, 16 * 10**9  # as a rule, and for the nodes of one batch
AT_ONCE = 2**23  # values, up to which a whole graph is summed up before any node is read
BLOCK = 2**20  # values that are worked out together on a larger graph
MISSING, EMPTY = 0, 1  # the slots of a node that is not kept, and of a new one
_ADDING = threading.Lock()


class Entries(NamedTuple):
    pair: np.ndarray  # [entries] ascending: a pair's key, or its place in a list of pairs
    relation: np.ndarray  # [entries]
    values: np.ndarray  # [entries, values]

    def take(self, places: np.ndarray) -> "Entries":
        return Entries(*(part.take(places, 0) for part in self))

    def of(self, keys: np.ndarray) -> "Entries":
        """Those of some pairs, whose places in `keys` become their `pair`."""
        whole, slots = np.array([0, len(self.pair)]), np.zeros(len(keys), np.int32)
        pair, places = _find(self.pair, whole, slots, keys)
        return self.take(places)._replace(pair=pair)


class _Room(NamedTuple):
    nodes: int
    entries: int


class _Kept:
    """The entries and totals of some nodes. It only grows, so reading it needs no lock."""

    def __init__(self, nodes: int, room: _Room, relations: int, values: int) -> None:
        self.room, self.slots = room, EMPTY + 1
        self.slot_of = np.zeros(nodes + 1, np.int32)  # the last stands for any new node
        self.slot_of[-1] = EMPTY
        self.first = np.zeros(self.slots + room.nodes + 1, np.int64)  # each slot's first entry
        # In float64, or taking a large entry away would leave its rounding.
        self.totals = np.zeros((self.slots + room.nodes, relations, values))
        pair, relation = np.empty(room.entries, np.int64), np.empty(room.entries, np.int8)
        self.entries = Entries(pair, relation, np.empty((room.entries, values), np.float32))

    def slots_of(self, nodes: np.ndarray) -> np.ndarray:
        return self.slot_of.take(nodes, mode="clip")

    def has_room(self, nodes: int, entries: int) -> bool:
        used = self.first[self.slots]
        return self.slots + nodes <= len(self.totals) and used + entries <= self.room.entries

    def add(self, nodes: np.ndarray, entries: Entries) -> None:
        """`nodes` ascend, and `entries` are all of theirs."""
        slots, start = slice(self.slots, self.slots + len(nodes)), self.first[self.slots]
        for kept, new in zip(self.entries, entries, strict=True):
            kept[start : start + len(new)] = new
        ends = np.searchsorted(entries.pair, nodes + 1 << 32)
        self.first[1:][slots] = start + ends
        place = np.repeat(np.arange(len(nodes)), np.diff(ends, prepend=0))
        totals = self.totals[slots].reshape(-1, entries.values.shape[1])
        group = place * self.totals.shape[1] + entries.relation
        for index, column in enumerate(entries.values.T):
            totals[:, index] = np.bincount(group, column, len(totals))
        self.slot_of[nodes], self.slots = np.arange(slots.start, slots.stop), slots.stop


class StoredSummaries:
    """Those of a graph's own rows. A node's are worked out when first read, and are then kept.

    Once KEPT_BYTES are in use, it starts afresh. Threads can share one.
    """

    def __init__(self, edges: EdgeTable, transform: EdgeTransform, nodes: int) -> None:
        self._edges, self._transform, self._nodes = edges, transform, nodes
        self._values = COUNTS + 2 * transform.width
        whole = _Room(nodes, 2 * len(edges))
        share = min(1, KEPT_BYTES / self._bytes(whole))
        self._room = _Room(*(int(share * count) for count in whole))
        self._kept = self._empty(self._room)
        if share == 1 and whole.entries * self._values <= AT_ONCE:
            self._kept.add(np.arange(nodes), _merged(_entries_of_rows(edges, transform)))

    @property
    def nbytes(self) -> int:
        """Once it is full."""
        return self._bytes(self._room)

    def of(self, keys: np.ndarray) -> Entries:
        """As `Entries.of`."""
        kept, slots = self._holding(keys >> 32)
        pair, places = _find(kept.entries.pair, kept.first, slots, keys)
        return Entries(pair, *(part.take(places, 0) for part in kept.entries[1:]))

    def totals(self, nodes: np.ndarray) -> np.ndarray:
        kept, slots = self._holding(nodes)
        return kept.totals.take(slots, 0)

    def _holding(self, nodes: np.ndarray) -> tuple[_Kept, np.ndarray]:
        """What is kept, once it has these nodes; and their slots in it."""
        kept = self._kept
        while not (slots := kept.slots_of(nodes)).all():
            missing = distinct(nodes[slots == MISSING]).astype(np.int64)
            counts = self._edges.counts_at(missing)
            blocks = np.flatnonzero(np.diff(counts.cumsum() * self._values // BLOCK)) + 1
            for block in np.split(missing, blocks):
                if not self._add(kept, block):
                    kept = self._kept = self._empty(self._room_for(nodes))
                    break
        return kept, slots

    def _add(self, kept: _Kept, nodes: np.ndarray) -> bool:
        """Whether there was room."""
        interruption_point()
        entries = _merged(_entries_at(self._edges, self._transform, nodes))
        with _ADDING:
            if fits := kept.has_room(len(nodes), len(entries.pair)):
                kept.add(nodes, entries)
        return fits

    def _room_for(self, nodes: np.ndarray) -> _Room:
        """The usual room, or more if one batch's nodes need that."""
        nodes = distinct(nodes[nodes < self._nodes])
        needed = _Room(len(nodes), int(self._edges.counts_at(nodes).sum()))
        if (size := self._bytes(needed)) > MOST_BYTES:
            raise InputError(
                "inputs.edges",
                f"Summing up the {needed.entries:,} edges around one batch of nodes, with "
                f"{self._transform.width:,} features each, would take {size / 1e9:.0f} GB, and the "
                f"limit is {MOST_BYTES / 1e9:.0f}. Upload the data without its widest edge "
                "columns, or set this to false.",
            )
        return _Room(*map(max, self._room, needed))

    def _empty(self, room: _Room) -> _Kept:
        return _Kept(self._nodes, room, self._transform.relations, self._values)

    def _bytes(self, room: _Room) -> int:
        of_node = 8 + 8 * self._transform.relations * self._values
        return room.nodes * of_node + room.entries * (9 + 4 * self._values)


@dataclass(frozen=True, eq=False)
class EdgeSummaries:
    """The stored summaries, with a request's new rows."""

    transform: EdgeTransform
    stored: StoredSummaries
    changed: Entries | None = None  # these replace the stored entries of their pairs

    @classmethod
    def of(cls, edges: EdgeTable, transform: EdgeTransform, nodes: int) -> Self:
        return cls(transform, StoredSummaries(edges, transform, nodes))

    @property
    def nbytes(self) -> int:
        return self.stored.nbytes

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
        totals = self.stored.totals(nodes)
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
    at_target = _at_targets(edges, transform)
    at_source = pair_keys(*edges.ends), at_target.relation + transform.directed, at_target.values
    return _joined(at_target, Entries(*at_source))


def _entries_at(edges: EdgeTable, transform: EdgeTransform, nodes: np.ndarray) -> Entries:
    """One for each end that `nodes` have in a row, in no order."""
    into, out = edges.rows_at(nodes)
    rows = edges.take(np.concatenate([into, out]))
    entries = _at_targets(rows, transform)
    entries.pair[len(into) :] = pair_keys(*rows.ends[:, len(into) :])
    entries.relation[len(into) :] += transform.directed
    return entries


def _at_targets(edges: EdgeTable, transform: EdgeTransform) -> Entries:
    x = transform.apply(edges)
    values = np.hstack([np.ones((len(x), COUNTS), np.float32), x, x * x])
    return Entries(pair_keys(*edges.ends[::-1]), transform.relations_of(edges), values)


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
def _find(
    ordered: np.ndarray, starts: np.ndarray, slots: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every match, as its place in `keys` and its place in `ordered`.

    Each key is sought in the part of `ordered` that its slot has in `starts`.
    """
    first, end = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    matches = 0
    for i, key in enumerate(keys):
        low, high = starts[slots[i]], starts[slots[i] + 1]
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
