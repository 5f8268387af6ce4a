"""Bringing a feature matrix's columns to one scale, where their units would stop training."""

from collections.abc import Iterator
from typing import Self, TypeAlias

import numpy as np
import scipy.sparse as sp

from gcensor_core.base.config import Config
from gcensor_core.data.features.scaling import LIMIT, Scaling

Matrix: TypeAlias = np.ndarray | sp.csr_array
LEAST_RANGE = 0.1  # of a column that varies and is left as it is
BLOCK = 2**23  # numbers that are dense at once


class ArrayScaling(Config):
    """Only columns with values beyond ±8, or within a range of 0.1, are scaled."""

    columns: tuple[int, ...]
    scaling: Scaling

    @classmethod
    def fit(cls, x: Matrix, rows: np.ndarray) -> Self | None:
        """Learn from the nodes `rows` and from no others. None if no column needs it."""
        x = x[rows]
        low, high = (v.toarray().ravel() if sp.issparse(v) else v for v in (x.min(0), x.max(0)))
        narrow = (low < high) & (high < low + LEAST_RANGE)
        columns = np.flatnonzero((np.maximum(-low, high) > LIMIT) | narrow)
        if not len(columns):
            return None
        parts = [Scaling.fit(block) for _, block in dense_blocks(x, columns)]
        centres, scales = (sum((getattr(p, f) for p in parts), ()) for f in ("centres", "scales"))
        return cls(columns=columns.tolist(), scaling=Scaling(centres=centres, scales=scales))

    def apply(self, x: Matrix) -> Matrix:
        columns, whole = np.array(self.columns), self.scaling
        scaled = (
            (columns[at], Scaling(centres=whole.centres[at], scales=whole.scales[at]).apply(block))
            for at, block in dense_blocks(x, columns)
        )
        if isinstance(x, np.ndarray):
            out = x.copy()
            for places, block in scaled:
                out[:, places] = block
            return out
        others = np.setdiff1d(np.arange(x.shape[1]), columns)
        joined = sp.hstack([x[:, others], *(sp.csr_array(block) for _, block in scaled)], "csr")
        return joined[:, np.argsort(np.concatenate([others, columns]))]


def dense_blocks(x: Matrix, columns: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Dense copies of a few of `columns` at a time, each with its place among them."""
    step, by_column = max(1, BLOCK // x.shape[0]), x if isinstance(x, np.ndarray) else x.tocsc()
    for start in range(0, len(columns), step):
        block = by_column[:, columns[start : start + step]]
        yield (
            slice(start, start + step),
            block if isinstance(block, np.ndarray) else block.toarray(),
        )
