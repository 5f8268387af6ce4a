"""Settings of glibc's allocator, for processes that gcensor owns. Elsewhere they do nothing.

Memory that is new from the system is faulted in page by page, which can take a third of a step.
"""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h
SMALL_PIECES = {M_MMAP_MAX: 65536, M_MMAP_THRESHOLD: 2**25, M_TRIM_THRESHOLD: 2**28}
ALL_PIECES = {M_MMAP_MAX: 0, M_TRIM_THRESHOLD: 2**31 - 1}


@contextmanager
def reusing_memory(large: bool = True) -> Iterator[None]:
    """Freed pieces under 32 MiB stay for reuse from now on, and `large` ones in the block."""
    _set(ALL_PIECES if large else SMALL_PIECES)
    try:
        yield
    finally:
        _set(SMALL_PIECES)


def release_memory() -> None:
    """Hand back what earlier fits have freed, which glibc would keep resident."""
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def _set(options: dict[int, int]) -> None:
    with suppress(AttributeError, OSError, TypeError):
        mallopt = ctypes.CDLL(None).mallopt
        for option, value in options.items():
            mallopt(option, value)
