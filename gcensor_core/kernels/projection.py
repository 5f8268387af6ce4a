"""Feature rows times a weight [features, width], for sparse rows and for rows of bits."""

import numpy as np

from gcensor_core.kernels.jit import kernel
from gcensor_core.kernels.simd import WIDE, load, store, zeros
from gcensor_core.kernels.spans import span

Array = np.ndarray
BYTES = 4  # how many bytes of each row one pass reads, so that their tables fit in the CPU's cache


@kernel
def copy_rows(starts: Array, indptr: Array, values: Array, out: Array) -> None:
    """Row r of the CSR `out` is the run of `values` from `starts[r]`."""
    for row in range(len(starts)):
        run, place = values[starts[row] :], out[indptr[row] : indptr[row + 1]]
        for i in range(len(place)):
            place[i] = run[i]


@kernel
def sparse(csr: tuple, weight: Array, out: Array) -> None:
    indptr, columns, values = csr
    for at in range(0, out.shape[1], WIDE):
        for row in range(len(out)):
            total = zeros(out)
            for i in span(indptr, row):
                total += values[i] * load(weight, columns[i], at)
            store(out, row, at, total)


@kernel
def sparse_grad(csr: tuple, grad: Array, out: Array) -> None:
    indptr, columns, values = csr
    for at in range(0, grad.shape[1], WIDE):
        for row in range(len(grad)):
            g = load(grad, row, at)
            for i in span(indptr, row):
                store(out, columns[i], at, load(out, columns[i], at) + values[i] * g)


@kernel
def bits(x: Array, weight: Array, table: Array, out: Array) -> None:
    """The method of four Russians: each byte of a row picks one of 256 sums of weight rows.

    That takes one addition for eight multiplications. `table` [BYTES * 256, WIDE] is scratch.
    """
    for at in range(0, out.shape[1], WIDE):
        for first in range(0, x.shape[1], BYTES):
            count = min(BYTES, x.shape[1] - first)
            for byte in range(count):
                base, column = 256 * byte, 8 * (first + byte)
                store(table, base, 0, zeros(out))
                for bit in range(min(8, len(weight) - column)):
                    added = load(weight, column + bit, at)
                    for lower in range(base, base + (1 << bit)):
                        store(table, lower + (1 << bit), 0, load(table, lower, 0) + added)
            for row in range(len(out)):
                total = load(out, row, at) if first else zeros(out)
                for byte in range(count):
                    total += load(table, 256 * byte + x[row, first + byte], 0)
                store(out, row, at, total)


@kernel
def bits_grad(x: Array, grad: Array, table: Array, out: Array) -> None:
    """The gradient of `bits`: sum the rows' gradients by byte value, and then by bit."""
    for at in range(0, out.shape[1], WIDE):
        for first in range(0, x.shape[1], BYTES):
            count = min(BYTES, x.shape[1] - first)
            for entry in range(256 * count):
                store(table, entry, 0, zeros(out))
            for row in range(len(grad)):
                g = load(grad, row, at)
                for byte in range(count):
                    entry = 256 * byte + x[row, first + byte]
                    store(table, entry, 0, load(table, entry, 0) + g)
            for byte in range(count):
                base, column = 256 * byte, 8 * (first + byte)
                for bit in range(min(8, len(out) - column) - 1, -1, -1):
                    total = zeros(out)
                    for lower in range(base, base + (1 << bit)):
                        upper = load(table, lower + (1 << bit), 0)
                        store(table, lower, 0, load(table, lower, 0) + upper)
                        total += upper
                    store(out, column + bit, at, total)
