"""Runs a kernel in parts, on torch's own threads.

Those spin for a while after each torch operation, so a pool of our own would fight them for the
cores. A kernel's first two arguments are its part and the number of parts.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import torch

LEAST_WORK = 2**20  # multiplications, under which a part does not repay its start
MOST_PARTS = 8  # each has a copy of the gradients to clear and to add
_Body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def _openmp() -> Any:
    try:
        parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (AttributeError, OSError):  # without GNU's interface to OpenMP, kernels use one thread
        return None
    parallel.argtypes = _Body, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint
    parallel.restype = None
    return parallel


_PARALLEL = _openmp()


def parts_for(work: int) -> int:
    if _PARALLEL is None:
        return 1
    return max(1, min(torch.get_num_threads(), MOST_PARTS, work // LEAST_WORK))


def run(kernel: Callable[..., None], parts: int, *arguments: Any) -> None:
    """Tensors among the arguments must be contiguous."""
    arrays = [a.numpy() if isinstance(a, torch.Tensor) else a for a in arguments]
    if parts == 1:
        return kernel(0, 1, *arrays)
    waiting, errors = iter(range(parts)), list[BaseException]()

    def work(_: object) -> None:
        try:
            for part in waiting:
                kernel(part, parts, *arrays)
        except BaseException as error:  # ctypes would only print it
            errors.append(error)

    _PARALLEL(_Body(work), None, 0, 0)
    if errors:
        raise errors[0]
    work(None)  # whatever is left, if Ctrl-C struck before the `try`
