"""Which inputs and which hidden units drop out."""

import numpy as np

from gcensor_core.kernels.jit import inline, kernel
from gcensor_core.kernels.spans import share

Array = np.ndarray
WORDS, AHEAD = 624, 397  # of the Mersenne Twister


@inline
def _hash(position: int) -> np.uint32:
    """MurmurHash3's finaliser. Unlike a generator's state, it lets a loop vectorise."""
    z = np.uint32(position)
    z = np.uint32((z ^ (z >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    z = np.uint32((z ^ (z >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(z ^ (z >> np.uint32(16)))


@kernel
def of_values(part: int, parts: int, values: Array, rate: float, key: int, out: Array) -> None:
    below, zero, scale = np.uint32(rate * 2**32), out.dtype.type(0), out.dtype.type(1 / (1 - rate))
    first, end = len(out) * part // parts, len(out) * (part + 1) // parts
    values, out = values[first:end], out[first:end]
    for i in range(len(out)):
        out[i] = zero if _hash(i + first + key) < below else values[i] * scale


@kernel
def of_bits(
    part: int, parts: int, bits: Array, width: int, rate: float, key: int, out: Array
) -> None:
    """Clears the bits that `of_values` would clear in the same rows."""
    below = np.uint32(rate * 2**32)
    for row in share(len(bits), part, parts):
        for byte in range(bits.shape[1]):
            kept = np.uint32(0)
            for bit in range(8):
                stays = _hash(row * width + key + 8 * byte + bit) >= below
                kept = np.uint32(kept | (np.uint32(stays) << np.uint32(bit)))
            out[row, byte] = bits[row, byte] & kept


@inline
def _twisted(word: int, following: int, far: int) -> np.uint32:
    y = np.uint32((word & np.uint32(0x80000000)) | (following & np.uint32(0x7FFFFFFF)))
    return np.uint32(far ^ (y >> np.uint32(1)) ^ ((y & np.uint32(1)) * np.uint32(0x9908B0DF)))


@inline
def _words(state: Array, used: int, out: Array) -> int:
    """The Mersenne Twister's next words, after `used` of its state. Returns the new `used`."""
    done, lead = 0, WORDS - AHEAD
    while done < len(out):
        if used == WORDS:
            for i in range(lead):
                state[i] = _twisted(state[i], state[i + 1], state[i + AHEAD])
            for i in range(lead, WORDS - 1):
                state[i] = _twisted(state[i], state[i + 1], state[i - lead])
            state[WORDS - 1] = _twisted(state[WORDS - 1], state[0], state[AHEAD - 1])
            used = 0
        words, place = state[used:], out[done:]
        count = min(len(words), len(place))
        for i in range(count):
            y = np.uint32(words[i] ^ (words[i] >> np.uint32(11)))
            y = np.uint32(y ^ ((y << np.uint32(7)) & np.uint32(0x9D2C5680)))
            y = np.uint32(y ^ ((y << np.uint32(15)) & np.uint32(0xEFC60000)))
            place[i] = y ^ (y >> np.uint32(18))
        done, used = done + count, used + count
    return used


@kernel
def noise(generator: Array, keep: float, scratch: Array, out: Array) -> None:
    """1 / keep or 0, by a 53-bit fraction from each pair of words.

    `generator` is `torch.get_rng_state()` as 32-bit numbers. It holds one more than the count of
    unused words at 2, the count of used ones at 4, and from 6 the state, in 64 bits a word.
    """
    state, words, used = scratch[:WORDS], scratch[WORDS:], WORDS + 1 - generator[2]
    for i in range(WORDS):
        state[i] = generator[6 + 2 * i]
    bound, scale, zero = (
        np.int64(np.ceil(keep * 2**53)),
        out.dtype.type(1 / keep),
        out.dtype.type(0),
    )
    for first in range(0, len(out), len(words) // 2):
        place = out[first : first + len(words) // 2]
        used = _words(state, used, words[: 2 * len(place)])
        for i in range(len(place)):
            fraction = (np.int64(words[2 * i] & np.uint32(0x1FFFFF)) << 32) | words[2 * i + 1]
            place[i] = scale if fraction < bound else zero
    for i in range(WORDS):
        generator[6 + 2 * i] = state[i]
    generator[2], generator[4] = WORDS + 1 - used, used
