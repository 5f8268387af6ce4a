"""Columns that give the label away."""

import numpy as np
import pyarrow as pa

from gcensor_core.data.features.cells import floats, is_list, is_text, whole
from gcensor_core.data.labels import UNLABELLED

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
        if is_text(values.type):
            keys = values.dictionary_encode(null_encoding="encode").indices.to_numpy()
        else:
            keys = np.nan_to_num(floats(values), nan=np.inf)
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


def _sample(y: np.ndarray) -> np.ndarray:
    """Shuffled, or a file sorted by label would make every column leak."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(y != UNLABELLED))
    rows = rows[y[rows].argsort(kind="stable")]
    rank = np.arange(len(rows)) - np.searchsorted(y[rows], y[rows])
    return rng.permutation(rows[rank < _MOST_PER_CLASS])
