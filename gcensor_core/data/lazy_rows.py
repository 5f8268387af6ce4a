"""A matrix with a row for each node, of which only the rows that are read are ever computed."""

from collections.abc import Callable

import numpy as np

BLOCK = 2**16  # rows that are computed at once


class LazyRows:
    """Threads can share one: at worst two compute the same row."""

    dtype = np.dtype(np.float32)

    def __init__(self, compute: Callable[[np.ndarray], np.ndarray], shape: tuple[int, int]) -> None:
        """`compute` is given distinct rows in ascending order."""
        self._compute, self.shape = compute, shape
        self._table, self._known = np.empty(shape, self.dtype), np.zeros(shape[0], bool)

    @property
    def nbytes(self) -> int:
        """Once every row has been read."""
        return self._table.nbytes

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        rows = np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows
        return self.holding(np.asarray(rows)).take(rows, 0)

    def __array__(self, dtype: object = None, copy: bool | None = None) -> np.ndarray:
        return self[:]

    def holding(self, rows: np.ndarray) -> np.ndarray:
        """The whole matrix. Apart from `rows`, it may hold anything."""
        missing = distinct(rows[~self._known[rows]] % self.shape[0])
        for start in range(0, len(missing), BLOCK):
            block = missing[start : start + BLOCK]
            self._table[block] = self._compute(block)
            self._known[block] = True
        return self._table


def distinct(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` of numbers from 0. That hashes them, which is far slower for millions."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) != 0]
