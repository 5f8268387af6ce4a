"""The Numba loops behind `fused`. None makes an edges x width array; each adds into its output."""

import numpy as np

from gcensor_core.ego.jit import jit

Array = np.ndarray


@jit
def aggregate(x: Array, weight: Array, indptr: Array, source: Array, out: Array) -> None:
    views, targets, heads, width = out.shape
    for view in range(views):
        rows = x[view % len(x)]
        for target in range(targets):
            for edge in range(indptr[target], indptr[target + 1]):
                row = source[edge]
                for head in range(heads):
                    w = weight[view, edge, head]
                    for i in range(width):
                        out[view, target, head, i] += w * rows[row, head, i]


@jit
def aggregate_grad_x(grad: Array, weight: Array, indptr: Array, source: Array, out: Array) -> None:
    views, targets, heads, width = grad.shape
    for view in range(views):
        rows = out[view % len(out)]
        for target in range(targets):
            for edge in range(indptr[target], indptr[target + 1]):
                row = source[edge]
                for head in range(heads):
                    w = weight[view, edge, head]
                    for i in range(width):
                        rows[row, head, i] += w * grad[view, target, head, i]


@jit
def aggregate_grad_weight(grad: Array, x: Array, indptr: Array, source: Array, out: Array) -> None:
    views, targets, heads, width = grad.shape
    for view in range(views):
        rows = x[view % len(x)]
        for target in range(targets):
            for edge in range(indptr[target], indptr[target + 1]):
                row = source[edge]
                for head in range(heads):
                    total = out[view, edge, head]
                    for i in range(width):
                        total += grad[view, target, head, i] * rows[row, head, i]
                    out[view, edge, head] = total


@jit
def edge_mlp(
    at_target: Array,
    at_source: Array,
    extra: Array,
    extra_weight: Array,
    out_weight: Array,
    indptr: Array,
    source: Array,
    out: Array,
) -> None:
    width, zero = len(out_weight), out.dtype.type(0)
    hidden = np.empty_like(out_weight)
    for target in range(len(indptr) - 1):
        for edge in range(indptr[target], indptr[target + 1]):
            row = source[edge]
            for i in range(width):
                hidden[i] = at_target[target, i] + at_source[row, i]
            for j in range(extra.shape[1]):
                value = extra[edge, j]
                if value != 0:  # most landing probabilities are 0
                    for i in range(width):
                        hidden[i] += value * extra_weight[j, i]
            total = zero
            for i in range(width):
                total += (zero if hidden[i] < 0 else hidden[i]) * out_weight[i]
            out[edge] += total


@jit
def edge_mlp_grads(
    grad: Array,
    at_target: Array,
    at_source: Array,
    extra: Array,
    extra_weight: Array,
    out_weight: Array,
    indptr: Array,
    source: Array,
    d_target: Array,
    d_source: Array,
    d_extra_weight: Array,
    d_out_weight: Array,
) -> None:
    """Computes the hidden layer again, which is cheaper than storing it."""
    width, zero = len(out_weight), grad.dtype.type(0)
    hidden = np.empty_like(out_weight)
    for target in range(len(indptr) - 1):
        for edge in range(indptr[target], indptr[target + 1]):
            row, g = source[edge], grad[edge]
            for i in range(width):
                hidden[i] = at_target[target, i] + at_source[row, i]
            for j in range(extra.shape[1]):
                value = extra[edge, j]
                if value != 0:
                    for i in range(width):
                        hidden[i] += value * extra_weight[j, i]
            for i in range(width):  # `hidden` becomes its own gradient
                active = g if hidden[i] > 0 else zero
                d_out_weight[i] += active * hidden[i]
                hidden[i] = active * out_weight[i]
            for i in range(width):
                d_target[target, i] += hidden[i]
                d_source[row, i] += hidden[i]
            for j in range(extra.shape[1]):
                value = extra[edge, j]
                if value != 0:
                    for i in range(width):
                        d_extra_weight[j, i] += value * hidden[i]


@jit
def drop(values: Array, rate: float, key: int, out: Array) -> None:
    """Hashes each position with the key, so that the loop vectorises."""
    below, zero, scale = np.uint32(rate * 2**32), out.dtype.type(0), out.dtype.type(1 / (1 - rate))
    for i in range(len(values)):
        z = np.uint32(i + key)
        z = np.uint32((z ^ (z >> np.uint32(16))) * np.uint32(0x85EBCA6B))  # MurmurHash3's finaliser
        z = np.uint32((z ^ (z >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        out[i] = zero if np.uint32(z ^ (z >> np.uint32(16))) < below else values[i] * scale
