"""How Numba compiles our loops."""

from collections.abc import Callable
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Not all of fastmath: NaN and infinity must survive, or divergence would go unseen.
_MATH = {"reassoc", "contract", "nsz", "arcp"}


def jit(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return numba.njit(cache=True, nogil=True, fastmath=_MATH, error_model="numpy")(function)
