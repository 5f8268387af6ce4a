"""Dropout on the CPU. All of it follows torch's seed."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.kernels import dropout as kernels
from gcensor_core.kernels.threads import parts_for, run


def drop(values: Tensor, rate: float) -> Tensor:
    out, parts = values.new_empty(values.shape), parts_for(4 * values.numel())
    run(kernels.of_values, parts, values.detach().reshape(-1), rate, _key(), out.view(-1))
    return out


def drop_bits(bits: Tensor, width: int, rate: float) -> Tensor:
    """`drop` for packed rows, except that it leaves the scaling to the caller."""
    out = torch.empty_like(bits)
    run(kernels.of_bits, parts_for(32 * bits.numel()), bits, width, rate, _key(), out)
    return out


def dropout(hidden: Tensor, rate: float) -> Tensor:
    """`F.dropout` from the same draws of torch's generator, which it takes one at a time."""
    generator, noise = torch.get_rng_state(), hidden.new_empty(hidden.numel())
    scratch = np.empty(4 * kernels.WORDS, np.uint32)
    kernels.noise(generator.numpy().view(np.uint32), 1 - rate, scratch, noise.numpy())
    torch.set_rng_state(generator)
    return hidden * noise.view(hidden.shape)


def _key() -> int:
    return int(torch.randint(2**32, ()))
