"""Dropout by a counter-based hash: a value is dropped if the hash of its position is small.

Unlike a random generator, a hash has no state, so the loops vectorise. `key` is a random 64-bit
number that selects the mask.
"""

import numpy as np

from gcensor_core.kernels.jit import inline, kernel

Array = np.ndarray


@inline
def _hash(position: int, key: int) -> np.uint32:
    """MurmurHash3's finaliser, with half of the key mixed in before each of its two rounds.

    With the first half alone, every mask would be a shifted copy of one sequence.
    """
    z = np.uint32(position + key)
    z = np.uint32((z ^ (z >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    z = np.uint32(z ^ np.uint32(key >> 32))
    z = np.uint32((z ^ (z >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(z ^ (z >> np.uint32(16)))


@kernel
def of_values(values: Array, rate: float, key: int, out: Array) -> None:
    below, zero, scale = np.uint32(rate * 2**32), out.dtype.type(0), out.dtype.type(1 / (1 - rate))
    for i in range(len(out)):
        out[i] = zero if _hash(i, key) < below else values[i] * scale


@kernel
def of_bits(bits: Array, width: int, rate: float, key: int, out: Array) -> None:
    """Clears the bits that `of_values` would clear in the same rows."""
    below = np.uint32(rate * 2**32)
    for row in range(len(bits)):
        for byte in range(bits.shape[1]):
            kept = np.uint32(0)
            for bit in range(8):
                stays = _hash(row * width + 8 * byte + bit, key) >= below
                kept = np.uint32(kept | (np.uint32(stays) << np.uint32(bit)))
            out[row, byte] = bits[row, byte] & kept
