"""What we ask of glibc's allocator. With any other, these do nothing.

Memory that is new from the system is faulted in page by page, which can take a third of a step.
"""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h
USUAL_MMAP_MAX = 65536


@contextmanager
def reusing_memory() -> Iterator[None]:
    """In the block, all freed memory stays for reuse. Afterwards, pieces under 32 MiB still do."""
    _set({M_MMAP_MAX: 0, M_TRIM_THRESHOLD: 2**31 - 1})
    try:
        yield
    finally:
        _set({M_MMAP_MAX: USUAL_MMAP_MAX, M_MMAP_THRESHOLD: 2**25, M_TRIM_THRESHOLD: 2**28})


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
