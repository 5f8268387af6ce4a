"""How Numba compiles our loops, and where it keeps them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba

from gcensor_core.base.folders import Folders

Function = TypeVar("Function", bound=Callable[..., object])

# Not all of fastmath: NaN and infinity must survive, or divergence would go unseen.
MATH = ("reassoc", "contract", "nsz", "arcp")
_OPTIONS = {"fastmath": set(MATH), "error_model": "numpy", "no_cfunc_wrapper": True}


def jit(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return _cached(numba.njit(nogil=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """`jit` for a loop that allocates nothing, and so need not count references."""
    return _cached(numba.njit(nogil=True, _nrt=False, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A part of a `kernel`."""
    return numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)


def _cached(compiled: Any) -> Any:
    """Numba tries NUMBA_CACHE_DIR, the source's folder and the user's cache. Then we try ours."""
    try:
        compiled.enable_caching()
    except RuntimeError:
        numba.config.CACHE_DIR = str(Folders().cache_dir / "kernels")
        with suppress(RuntimeError):  # nothing is writable, so each process compiles
            compiled.enable_caching()
    return compiled
