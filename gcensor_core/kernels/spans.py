"""The loop over one row of a sparse matrix."""

import numpy as np

from gcensor_core.kernels.jit import inline


@inline
def span(indptr: np.ndarray, row: int) -> range:
    """The positions of a CSR row's entries. They are unsigned to skip Numba's check for < 0."""
    return range(np.uintp(indptr[row]), np.uintp(indptr[row + 1]))
