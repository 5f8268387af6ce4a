"""Columns that give the label away."""

import numpy as np
import pyarrow as pa

from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.features.cells import floats, is_list, is_text, whole
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.lazy_rows import distinct

_FEWEST, _MOST_PER_CLASS = 12, 2000
_LEAKS_FROM = 0.9  # of the way from chance to certainty


def leaking_columns(table: pa.Table, y: np.ndarray) -> list[str]:
    """Sorted by such a column, a node nearly always has the label of the next."""
    rows = _sample(y)
    labels, chosen = y[rows], pa.array(rows)
    counts = np.bincount(labels)
    if len(rows) < _FEWEST or (counts > 2).sum() < 2:
        return []
    by_chance = len(rows) * (1 - ((counts / len(rows)) ** 2).sum())
    leaks = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if is_list(column.type):
            continue
        values = whole(column).take(chosen)
        keys = _keys(values)
        order = keys.argsort(kind="stable")
        changes = labels[order][1:] != labels[order][:-1]
        if is_text(values.type):  # which have no order, so only equal values are neighbours
            equal = keys[order][1:] == keys[order][:-1]
            errors = changes[equal].mean() * len(rows) if equal.mean() > 0.5 else np.inf
        else:
            errors = changes.sum() - (np.count_nonzero(counts) - 1)
        if errors <= (1 - _LEAKS_FROM) * by_chance:
            leaks.append(name)
    return leaks


def leaking_edge_columns(edges: EdgeTable, y: np.ndarray) -> list[str]:
    """Those whose least or greatest value among a node's edges gives that node's label away.

    Each node counts once, or a hub's many edges would make any of its habits look like a leak.
    """
    if edges.columns is None:
        return []
    nodes = _sample(y)
    number = np.full(len(y), -1)
    number[nodes] = np.arange(len(nodes))
    rows = distinct(np.concatenate(edges.rows_at(nodes)))
    ends = number[edges.ends[:, rows]]
    sides = [ends, *(ends[:, None] if edges.directed else ())]
    leaks = []
    for name, column in zip(edges.columns.column_names, edges.columns.columns, strict=True):
        if is_list(column.type):
            continue
        values = whole(column).take(rows)
        keys = _keys(values)
        if is_text(values.type):  # in order of frequency, so that a rare flag is an extreme
            keys = np.bincount(keys).argsort(kind="stable").argsort()[keys].astype(float)
        if any(_extremes_leak(keys, side, y[nodes]) for side in sides):
            leaks.append(name)
    return leaks


def _keys(values: pa.Array) -> np.ndarray:
    """Numbers to sort by, among which a blank is one more value."""
    if is_text(values.type):
        return values.dictionary_encode(null_encoding="encode").indices.to_numpy()
    return np.nan_to_num(floats(values), nan=np.inf)


def _extremes_leak(keys: np.ndarray, ends: np.ndarray, y: np.ndarray) -> bool:
    """`ends` [1 or 2, edges] are places in `y`, or -1 for a node that is not among them."""
    low, high = np.full(len(y) + 1, np.inf), np.full(len(y) + 1, -np.inf)
    for end in ends:
        np.minimum.at(low, end, keys)
        np.maximum.at(high, end, keys)
    extremes = pa.table({"low": low[:-1], "high": high[:-1]})
    return bool(leaking_columns(extremes, np.where((low <= high)[:-1], y, UNLABELLED)))


def _sample(y: np.ndarray) -> np.ndarray:
    """Shuffled, or a file sorted by label would make every column leak."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(y != UNLABELLED))
    rows = rows[y[rows].argsort(kind="stable")]
    rank = np.arange(len(rows)) - np.searchsorted(y[rows], y[rows])
    return rng.permutation(rows[rank < _MOST_PER_CLASS])
