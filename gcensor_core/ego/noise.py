"""Dropout on the CPU. Each mask's key comes from torch's generator, so it follows torch's seed."""

import torch
from torch import Tensor

from gcensor_core.kernels import dropout as kernels


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout on inputs, which get no gradient."""
    out = values.new_empty(values.shape)
    kernels.of_values(values.detach().reshape(-1).numpy(), rate, _key(), out.view(-1).numpy())
    return out


def drop_bits(bits: Tensor, width: int, rate: float) -> Tensor:
    """`drop` for packed rows, except that it leaves the scaling to the caller."""
    out = torch.empty_like(bits)
    kernels.of_bits(bits.numpy(), width, rate, _key(), out.numpy())
    return out


def dropout(hidden: Tensor, rate: float) -> Tensor:
    """Dropout on hidden units, with a gradient."""
    return hidden * drop(hidden.new_ones(hidden.shape), rate)


def _key() -> int:
    return int(torch.empty((), dtype=torch.int64).random_())
