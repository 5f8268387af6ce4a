"""A graph's edges as they were listed: with their directions, types, repeats, times and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from gcensor_core.base.errors import InputError
from gcensor_core.data.times import checked_times

if TYPE_CHECKING:
    import pyarrow as pa

MOST_ROWS = 2**32  # a row's number takes 32 bits


class ByTarget(NamedTuple):
    """An index of an edge table's rows."""

    starts: np.ndarray  # [2 + the last target] where each target's rows start in `rows`
    rows: np.ndarray  # [rows] ordered by target


@dataclass(frozen=True, eq=False)
class EdgeTable:
    """Several rows may join one pair of nodes. They are sorted by source, and then by target."""

    ends: np.ndarray  # [2, rows] sources and targets; without direction, the lower node first
    directed: bool
    type: np.ndarray | None = None  # [rows] an index into `types`
    types: tuple[str, ...] = ()
    time: np.ndarray | None = None  # [rows] numbers, or dates as epoch seconds; NaN where blank
    columns: "pa.Table | None" = None  # raw values, as in a graph's table of nodes

    def __len__(self) -> int:
        return self.ends.shape[1]

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            ends=self.ends.take(rows, 1),
            type=None if self.type is None else self.type[rows],
            time=None if self.time is None else self.time[rows],
            columns=None if self.columns is None else self.columns.take(rows),
        )

    def between(self, a: int, b: int) -> np.ndarray:
        """The rows from `a` to `b`, and then those from `b` to `a`."""
        found = []
        for source, target in np.array([[a, b], [b, a]], self.ends.dtype):
            first, end = np.searchsorted(self.ends[0], np.array([source, source + 1]))
            within = np.searchsorted(self.ends[1, first:end], np.array([target, target + 1]))
            found.append(np.arange(*(first + within)))
        return np.concatenate(found)

    @cached_property
    def by_target(self) -> ByTarget:
        """A saved graph stores it."""
        starts = np.append(0, np.bincount(self.ends[1]).cumsum())
        return ByTarget(starts, _stable_order(self.ends[1]))

    def rows_at(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows into `nodes`, and the rows out of them. Each has one node's after another's."""
        into = self.by_target.rows[ranges(*self._into(nodes))]
        return into.astype(np.int64), ranges(*self._out_of(nodes))

    def counts_at(self, nodes: np.ndarray) -> np.ndarray:
        """[nodes] how many rows each is an end of."""
        first, end = self._into(nodes) + self._out_of(nodes)
        return end - first

    def _into(self, nodes: np.ndarray) -> np.ndarray:
        return self.by_target.starts.take([nodes, nodes + 1], mode="clip")

    def _out_of(self, nodes: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.ends[0], np.array([nodes, nodes + 1], self.ends.dtype))

    def of_dated_type(self) -> np.ndarray:
        """Flags on the rows whose type has a time in any row."""
        if self.time is None:
            return np.zeros(len(self), bool)
        kind = np.zeros(len(self), np.int32) if self.type is None else self.type
        return (np.bincount(kind, ~np.isnan(self.time)) > 0)[kind]

    def arrays(self) -> dict[str, np.ndarray]:
        named = {"edge_ends": self.ends, "edge_type": self.type, "edge_time": self.time}
        return {name: array for name, array in named.items() if array is not None}


def make_edge_table(
    ends: np.ndarray,
    ids: Sequence[str] | None,
    directed: bool | None,
    type: Any = None,
    time: Any = None,
    columns: "pa.Table | None" = None,
) -> EdgeTable | None:
    """The rows that are no self-loops, or None if they only say which nodes are neighbours.

    Unless `directed` is given, edges have a direction, except where every one is listed both ways,
    or each is listed from the lower id to the higher. A row and its mirror image are then one edge.
    """
    count = ends.shape[1]
    if count > MOST_ROWS:
        raise InputError("edge_index", f"It has {count:,} edges, and the limit is {MOST_ROWS:,}.")
    if columns is not None and columns.num_columns and columns.num_rows != count:
        raise InputError("edge_columns", f"Give one row for each of the {count} edges.")
    table = EdgeTable(
        ends.astype(np.int32, copy=False),
        True,
        *_types(type, count),
        None if time is None else checked_times("edge_time", time, count, "edges"),
        columns if columns is not None and columns.num_columns else None,
    )
    order = _order(table)
    table = table.take(order[(ends[0] != ends[1])[order]])
    if table.type is not None:  # only self-loops may have had some type
        used = np.bincount(table.type, minlength=len(table.types)) > 0
        codes = (np.cumsum(used, dtype=np.int32) - 1)[table.type]
        table = replace(table, type=codes, types=tuple(compress(table.types, used)))
    bare = table.type is None and table.time is None and table.columns is None
    if not directed:
        if (once := _without_mirror_images(table)) is not None:
            table = once
        elif directed is False or ascending(table.ends, ids) or (bare and both_ways(table.ends)):
            table = _undirected(table)
    plain = bare and not table.directed and len(_pairs(table)) == len(table)
    return None if plain or not len(table) else table


def _types(values: Any, count: int) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """From each edge's type, as a name or a number."""
    if values is None:
        return None, ()
    if np.shape(values) != (count,):
        raise InputError("edge_type", f"Give one type for each of the {count} edges.")
    import pandas as pd  # it finds distinct texts without sorting them all

    codes, names = pd.factorize(np.asarray(values), sort=True)
    if (codes < 0).any():
        raise InputError("edge_type", "Some edges have no type. Give them one, such as 'other'.")
    return codes.astype(np.int32), tuple(map(str, names))


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One number for each ordered pair of nodes, which sorts by the first and then the second."""
    return first.astype(np.int64) << 32 | second


def _pairs(table: EdgeTable) -> np.ndarray:
    keys = pair_keys(*table.ends)
    return keys[np.diff(keys, prepend=-1) != 0]


def ranges(first: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The numbers from each of `first` to just before its `end`, one range after another."""
    counts = end - first
    return np.repeat(end - counts.cumsum(), counts) + np.arange(counts.sum())


def _stable_order(numbers: np.ndarray) -> np.ndarray:
    """A stable `argsort` of 32-bit numbers from 0, in a tenth of the time."""
    packed = numbers.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(numbers), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)


def _order(table: EdgeTable) -> np.ndarray:
    """The rows by source, target, type and time."""
    order = np.arange(len(table), dtype=np.uint32)
    if table.time is not None:
        order = order[np.argsort(table.time, stable=True)]
    for key in table.type, table.ends[1], table.ends[0]:
        if key is not None:
            order = order[_stable_order(key[order])]
    return order


def _undirected(table: EdgeTable) -> EdgeTable:
    ends = np.stack([table.ends.min(0), table.ends.max(0)])
    table = replace(table, ends=ends, directed=False)
    return table.take(_order(table))


def _without_mirror_images(table: EdgeTable) -> EdgeTable | None:
    """The undirected table, if each row is listed once more in the other direction."""
    rising = table.ends[0] < table.ends[1]
    if 2 * rising.sum() != len(table):
        return None
    backward = _undirected(table.take(np.flatnonzero(~rising)))
    return backward if _equal(table.take(np.flatnonzero(rising)), backward) else None


def _equal(a: EdgeTable, b: EdgeTable) -> bool:
    pairs = zip(a.arrays().values(), b.arrays().values(), strict=True)
    return all(np.array_equal(*pair, equal_nan=True) for pair in pairs) and a.columns == b.columns


def both_ways(ends: np.ndarray) -> bool:
    """Whether each pair of nodes is listed in both directions."""
    size = ends.max(initial=0) + 1
    arrows = sp.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (size, size))
    return not (arrows != arrows.T).nnz


def ascending(ends: np.ndarray, ids: Sequence[str] | None) -> bool:
    """Whether no edge runs to a lower id."""
    source, target = ends if ids is None else id_ranks(ids)[ends]
    return bool((source <= target).all())


def id_ranks(ids: Sequence[str]) -> np.ndarray:
    """Each id's place in their order. They are compared as numbers if they all are."""
    numbers = all(node.isdecimal() and len(node) < 100 for node in ids)
    keys: Sequence[Any] = list(map(int, ids)) if numbers else ids
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
