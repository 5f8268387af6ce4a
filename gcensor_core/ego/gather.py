"""From a graph's feature matrix to the rows of one batch, in the form that multiplies fastest."""

import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcensor_core.data.lazy_rows import LazyRows
from gcensor_core.ego.rows import BitRows, DenseRows, Rows, SparseRows
from gcensor_core.kernels.devices import Device, has_room, is_cpu, send
from gcensor_core.kernels.projection import copy_rows

Matrix: TypeAlias = np.ndarray | sp.csr_array | LazyRows
LEAST_BITS = 64  # features, under which a dense product is as fast
CHUNK = 2**22  # numbers that are converted at once

_derived: dict[tuple[int, str], Any] = {}


def gather_rows(
    x: Matrix,
    nodes: np.ndarray,
    device: Device,
    dtype: torch.dtype,
    new_x: np.ndarray | None = None,
    mixed: bool = False,
) -> Rows:
    """Rows of `x`, which `new_x` continues. With `mixed`, dense ones multiply in bfloat16."""
    if isinstance(x, LazyRows):
        stored = nodes < x.shape[0]
        rows = np.empty((len(nodes), x.shape[1]), x.dtype)
        rows[stored] = x[nodes[stored]]
        if new_x is not None:
            rows[~stored] = new_x[nodes[~stored] - x.shape[0]]
        return DenseRows(send(rows, device, dtype), mixed)
    if new_x is not None and (new := nodes >= x.shape[0]).any():
        parts = x[nodes[~new]], new_x[nodes[new] - x.shape[0]]
        dense = isinstance(x, np.ndarray)
        x = np.vstack(parts) if dense else sp.vstack(list(map(sp.csr_array, parts)), "csr")
        nodes = np.argsort(np.argsort(new, kind="stable"))
    elif not is_cpu(device):
        if (held := _once(x, str(device), lambda: _resident(x, device))) is not None:
            return DenseRows(held.index_select(0, send(nodes, device)).to(dtype), mixed)
    elif (bits := _once(x, "bits", lambda: _packed(x))) is not None:
        return BitRows(torch.from_numpy(bits.take(nodes, 0)), torch.ones(x.shape[1], dtype=dtype))
    if isinstance(x, np.ndarray):
        taken = torch.from_numpy(x).index_select(0, torch.from_numpy(nodes))
        return DenseRows(send(taken, device, dtype), mixed)

    starts, indptr = x.indptr[nodes], np.zeros(len(nodes) + 1, np.int64)
    np.cumsum(x.indptr[nodes + 1] - starts, out=indptr[1:])
    columns, values = np.empty(indptr[-1], x.indices.dtype), np.empty(indptr[-1], x.dtype)
    copy_rows(starts, indptr, x.indices, columns)
    copy_rows(starts, indptr, x.data, values)
    sent = send(values, device, dtype), send(indptr, device), send(columns, device)
    return SparseRows(*sent, x.shape[1], indptr)


def _once(x: Matrix, form: str, make: Callable[[], Any]) -> Any:
    """Another form of a matrix, kept for as long as the matrix lives."""
    key = id(x), form
    if key not in _derived:
        _derived[key] = make()
        weakref.finalize(x, _derived.pop, key, None)
    return _derived[key]


def chunks(x: Matrix) -> list[slice]:
    """Runs of rows that are small even when dense."""
    step = max(1, CHUNK // max(1, x.shape[1]))
    return [slice(start, start + step) for start in range(0, x.shape[0], step)]


def _packed(x: Matrix) -> np.ndarray | None:
    if not isinstance(x, np.ndarray) or x.shape[1] < LEAST_BITS:
        return None
    parts = []
    for rows in chunks(x):
        if not np.array_equal(ones := x[rows] == 1, x[rows]):
            return None
        parts.append(np.packbits(ones, 1, bitorder="little"))
    return np.ascontiguousarray(np.vstack(parts))


def _resident(x: Matrix, device: Device) -> Tensor | None:
    """Dense even if `x` is not: a GPU multiplies that faster."""
    if not has_room(device, 4 * x.shape[0] * x.shape[1]):
        return None
    held = torch.empty(x.shape, device=device)
    for rows in chunks(x):
        part = x[rows]
        held[rows] = send(part if isinstance(part, np.ndarray) else part.toarray(), device)
    return held
