"""For weights that stand still: project every node once, and then only look rows up."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.gather import Matrix, chunks, gather_rows
from gcensor_core.ego.rows import Rows
from gcensor_core.kernels.devices import Device, send


class Projections:
    """A table [nodes, width] for each weight that is asked for, while they fit in `numbers`.

    Threads can share one: at worst two compute the same table.
    """

    def __init__(self, x: Matrix, device: Device, dtype: torch.dtype, numbers: int) -> None:
        self.x, self.device, self.dtype, self._numbers = x, device, dtype, numbers
        self._tables: dict[Tensor, Tensor] = {}  # a tensor hashes by identity

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in list(self._tables.values()))

    def gathered(self, nodes: np.ndarray) -> Rows:
        return gather_rows(self.x, nodes, self.device, self.dtype)

    def table(self, weight: Tensor) -> Tensor | None:
        # Not for a weight that is computed for each call, and so is never seen again.
        if weight not in self._tables and isinstance(weight, torch.nn.Parameter):
            nodes, width = self.x.shape[0], weight.shape[1]
            if self.nbytes // self.dtype.itemsize + nodes * width <= self._numbers:
                table = weight.new_empty(nodes, width)
                with torch.no_grad():
                    for rows in chunks(self.x):
                        table[rows] = self.gathered(np.arange(*rows.indices(nodes))).project(
                            weight, None
                        )
                self._tables[weight] = table
        return self._tables.get(weight)


@dataclass(frozen=True)
class ProjectedRows:
    nodes: np.ndarray
    projections: Projections

    def project(self, weight: Tensor, rows: int | None) -> Tensor:
        if (table := self.projections.table(weight)) is None:
            return self.projections.gathered(self.nodes[:rows]).project(weight, None)
        return table.index_select(0, send(self.nodes[:rows], table.device))

    def dense(self, rows: int | None = None) -> Tensor:
        return self.projections.gathered(self.nodes[:rows]).dense()

    def scale_columns(self, scale: Tensor) -> Rows:
        return self.projections.gathered(self.nodes).scale_columns(scale)

    def dropout(self, rate: float) -> Rows:
        return self.projections.gathered(self.nodes).dropout(rate)
