"""Dropout on the CPU. All of it follows torch's seed."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.kernels import dropout as kernels
from gcensor_core.kernels.threads import parts_for, run

# How `torch.get_rng_state` begins. `left` is one more than the words that are still unused.
_GENERATOR = np.dtype(
    [("seed", "u8"), ("left", "i4"), ("seeded", "i4"), ("used", "u8"), ("state", "u8", 624)]
)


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
    saved, noise = torch.get_rng_state(), hidden.new_empty(hidden.shape)
    generator = np.frombuffer(saved.numpy().data, _GENERATOR, 1)
    state, used = (
        generator["state"][0].astype(np.uint32),
        kernels.WORDS + 1 - int(generator["left"][0]),
    )
    used = kernels.noise(state, used, 1 - rate, np.empty(2048, np.uint32), noise.numpy().ravel())
    generator["state"], generator["used"], generator["left"] = state, used, kernels.WORDS + 1 - used
    torch.set_rng_state(saved)
    return hidden * noise


def _key() -> int:
    return int(torch.randint(2**32, ()))
