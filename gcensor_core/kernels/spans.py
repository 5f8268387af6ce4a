"""The ranges that kernels loop over."""

import numpy as np

from gcensor_core.kernels.jit import inline


@inline
def share(count: int, part: int, parts: int) -> range:
    """One part's share of `count` things."""
    return range(count * part // parts, count * (part + 1) // parts)


@inline
def span(indptr: np.ndarray, row: int) -> range:
    """A CSR row's entries. Unsigned, they need no check for counting from the end."""
    return range(np.uintp(indptr[row]), np.uintp(indptr[row + 1]))
