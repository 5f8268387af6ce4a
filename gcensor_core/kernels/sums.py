"""Weighted sums and means over each target's sources.

x is [1 or views, rows, width], weight [views, edges] and out [views, targets, width]. `own` holds
each target's own row for a mean, and is empty for a sum.
"""

import numpy as np

from gcensor_core.kernels.jit import kernel
from gcensor_core.kernels.simd import WIDE, load, store, total, zeros
from gcensor_core.kernels.spans import span

Array = np.ndarray


@kernel
def forward(x: Array, weight: Array, structure: tuple, scale: Array, out: Array) -> None:
    """Also fills `scale` [views, targets] with 1 / total weight for a mean, or 1 for a sum."""
    indptr, source, own = structure
    one = out.dtype.type(1)
    for target in range(out.shape[1]):
        for view in range(len(out)):
            rows, weights = x[min(view, len(x) - 1)], weight[view]
            for at in range(0, out.shape[2], WIDE):
                found, count = load(rows, own[target], at) if len(own) else zeros(out), one
                for edge in span(indptr, target):
                    found += weights[edge] * load(rows, source[edge], at)
                    count += weights[edge]
                scale[view, target] = one / count if len(own) else one
                store(out[view], target, at, found * scale[view, target])


@kernel
def grad_x(grad: Array, weight: Array, structure: tuple, scale: Array, out: Array) -> None:
    indptr, source, own = structure
    for target in range(grad.shape[1]):
        for view in range(len(grad)):
            rows, weights = out[min(view, len(out) - 1)], weight[view]
            for at in range(0, grad.shape[2], WIDE):
                g = load(grad[view], target, at) * scale[view, target]
                if len(own):
                    store(rows, own[target], at, load(rows, own[target], at) + g)
                for edge in span(indptr, target):
                    store(rows, source[edge], at, load(rows, source[edge], at) + weights[edge] * g)


@kernel
def grad_weight(
    grad: Array, x: Array, structure: tuple, scale: Array, result: Array, out: Array
) -> None:
    """In a mean, a weight is also in the divisor, so its gradient uses source minus mean."""
    indptr, source, own = structure
    for target in range(grad.shape[1]):
        for view in range(len(grad)):
            rows, weights = x[min(view, len(x) - 1)], out[view]
            for at in range(0, grad.shape[2], WIDE):
                g = load(grad[view], target, at) * scale[view, target]
                centre = load(result[view], target, at) if len(own) else zeros(out)
                for edge in span(indptr, target):
                    weights[edge] += total(g * (load(rows, source[edge], at) - centre))
