"""A linear map of hidden states or of raw feature rows."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from gcensor_core.ego.rows import Rows

Input = Rows | Tensor  # raw features of distinct nodes, or hidden states [views, slots, width]


class Projection(nn.Module):
    """No bias. The weight is [in, out], so that a sparse product reads whole rows of it."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(inputs, outputs).uniform_(-bound, bound))

    def forward(self, x: Input, rows: int | None = None) -> Tensor:
        """Project the first `rows` rows, or all: [views, rows, out], one view for raw features."""
        if isinstance(x, Tensor):
            return (x if rows in (None, x.shape[1]) else x[:, :rows]) @ self.weight
        return x.project(self.weight, rows).unsqueeze(0)

    def around(self, combine: Callable[[Tensor], Tensor], x: Input) -> Tensor:
        """`combine(self(x))`, where that sums rows into fewer, so the order is free.

        Raw features are wide, and are projected first. Hidden states are summed first.
        """
        return self(combine(x)) if isinstance(x, Tensor) else combine(self(x))
