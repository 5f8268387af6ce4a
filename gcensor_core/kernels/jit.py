"""How Numba compiles our loops, and where it keeps them."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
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
    """A helper that is compiled into each `kernel` that calls it."""
    return numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)


def _cached(compiled: Any) -> Any:
    """Numba tries NUMBA_CACHE_DIR, the source's folder and the user's cache. Then we try ours."""
    try:
        compiled.enable_caching()
    except RuntimeError:
        numba.config.CACHE_DIR = str(Folders().cache_dir / "kernels")
        try:
            compiled.enable_caching()
        except RuntimeError:  # nothing is writable, so each process compiles
            return compiled
    # A cached function contains the functions that it calls, but Numba watches only its own file.
    index = compiled._cache._cache_file
    index._source_stamp = index._source_stamp, _sources_digest()
    return compiled


@cache
def _sources_digest() -> bytes:
    """A hash of this file and of all that import it: every file that holds compiled code."""
    here = Path(__file__)
    sources = {path: path.read_bytes() for path in sorted(here.parents[1].rglob("*.py"))}
    compiled = (text for path, text in sources.items() if path == here or __name__.encode() in text)
    return hashlib.sha256(b"".join(compiled)).digest()
