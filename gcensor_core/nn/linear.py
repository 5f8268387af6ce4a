"""A linear map of hidden states or of raw feature rows."""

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
            return x[:, :rows] @ self.weight
        return x.project(self.weight, rows).unsqueeze(0)
