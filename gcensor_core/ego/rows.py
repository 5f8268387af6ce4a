"""The features of a batch's distinct nodes: dense, sparse or as bits, behind one interface."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego import noise, ops, plain


class Rows(Protocol):
    def project(self, weight: Tensor, rows: int | None) -> Tensor:
        """The first `rows` rows, or all, times `weight` [features, width]."""

    def dense(self, rows: int | None = None) -> Tensor: ...

    def scale_columns(self, scale: Tensor) -> "Rows": ...

    def dropout(self, rate: float) -> "Rows": ...


@dataclass(frozen=True)
class DenseRows:
    values: Tensor  # [rows, features]
    mixed: bool = False  # whether products are taken in bfloat16

    def project(self, weight: Tensor, rows: int | None) -> Tensor:
        if self.mixed:
            return (self.values[:rows].bfloat16() @ weight.bfloat16()).to(weight.dtype)
        return self.values[:rows] @ weight

    def dense(self, rows: int | None = None) -> Tensor:
        return self.values[:rows]

    def scale_columns(self, scale: Tensor) -> Self:
        return replace(self, values=self.values * scale)

    def dropout(self, rate: float) -> Self:
        return replace(self, values=ops.on(self.values).drop(self.values, rate))


@dataclass(frozen=True)
class SparseRows:
    values: Tensor  # [non-zeros], CSR with the next two
    indptr: Tensor
    columns: Tensor
    width: int
    host_indptr: np.ndarray

    def project(self, weight: Tensor, rows: int | None) -> Tensor:
        return ops.on(weight).sparse_product(*self._first(rows), weight)

    def dense(self, rows: int | None = None) -> Tensor:
        indptr, columns, values = self._first(rows)
        row = torch.repeat_interleave(indptr.diff(), output_size=len(values))
        return values.new_zeros(len(indptr) - 1, self.width).index_put_(
            (row, columns.long()), values
        )

    def scale_columns(self, scale: Tensor) -> Self:
        return replace(self, values=self.values * scale.index_select(0, self.columns))

    def dropout(self, rate: float) -> Self:
        return replace(self, values=ops.on(self.values).drop(self.values, rate))

    def _first(self, rows: int | None) -> tuple[Tensor, Tensor, Tensor]:
        if rows is None or rows + 1 >= len(self.host_indptr):
            return self.indptr, self.columns, self.values
        used = self.host_indptr[rows]
        return self.indptr[: rows + 1], self.columns[:used], self.values[:used]


@dataclass(frozen=True)
class BitRows:
    """Features that are all 0 or 1, on the CPU."""

    bits: Tensor  # [rows, bytes], from the lowest bit
    scale: Tensor  # [features] the value of a 1 in each column

    def project(self, weight: Tensor, rows: int | None) -> Tensor:
        return ops.on(weight).bit_product(self.bits[:rows], weight * self.scale.unsqueeze(1))

    def dense(self, rows: int | None = None) -> Tensor:
        return plain.unpacked(self.bits[:rows], len(self.scale)) * self.scale

    def scale_columns(self, scale: Tensor) -> Self:
        return replace(self, scale=self.scale * scale)

    def dropout(self, rate: float) -> "BitRows":
        return BitRows(noise.drop_bits(self.bits, len(self.scale), rate), self.scale / (1 - rate))
