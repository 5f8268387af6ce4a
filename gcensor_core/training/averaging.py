"""A running average of the weights, which is steadier than the weights of any one step."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

RECENCY = 6  # the average lags by about a seventh of the steps so far


class WeightAverage(nn.Module):
    """Polynomial-decay averaging (Shamir and Zhang 2013). Its buffers go into a checkpoint."""

    steps: torch.Tensor

    def __init__(self, method: nn.Module, enabled: bool) -> None:
        super().__init__()
        self._current = [p.detach() for p in method.parameters() if enabled and p.requires_grad]
        self._means = [weight.clone() for weight in self._current]
        for index, mean in enumerate(self._means):
            self.register_buffer(str(index), mean)
        if enabled:
            self.register_buffer("steps", torch.zeros(()))

    def update(self) -> None:
        if self._current:
            self.steps += 1
            torch._foreach_lerp_(self._means, self._current, RECENCY / (int(self.steps) + RECENCY))

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Within the block, the method has the averaged weights."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        for weight, mean in zip(self._current, self._means, strict=True):
            held = weight.clone()
            weight.copy_(mean)
            mean.copy_(held)
