"""The kernels as differentiable CPU operations. `plain` defines what each one computes.

Where threads would add into the same rows of a gradient, each part has a copy of its own.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from gcensor_core.ego.noise import drop, dropout
from gcensor_core.kernels import attention, projection, scoring, sums
from gcensor_core.kernels.simd import WIDE
from gcensor_core.kernels.threads import parts_for, run

__all__ = ["aggregate", "attend", "bit_product", "drop", "dropout", "edge_scores", "sparse_product"]

Grads = tuple[Tensor | None, ...]
_NO_ROWS = torch.empty(0, dtype=torch.int64)


def aggregate(
    x: Tensor, weight: Tensor, indptr: Tensor, source: Tensor, own: Tensor | None = None
) -> Tensor:
    return _Aggregate.apply(x, weight, _arrays(indptr, source, _NO_ROWS if own is None else own))


def attend(x: Tensor, scores: Tensor, mask: Tensor, *structure: Tensor) -> Tensor:
    return _Attend.apply(x, scores, mask, _arrays(*structure))


def edge_scores(*tensors: Tensor) -> Tensor:
    return _EdgeScores.apply(*tensors[:5], _arrays(*tensors[5:]))


def sparse_product(indptr: Tensor, columns: Tensor, values: Tensor, weight: Tensor) -> Tensor:
    return _SparseProduct.apply(weight, _arrays(indptr, columns, values))


def bit_product(bits: Tensor, weight: Tensor) -> Tensor:
    return _BitProduct.apply(weight, bits.numpy())


def _arrays(*tensors: Tensor) -> tuple[np.ndarray, ...]:
    return tuple([tensor.contiguous().numpy() for tensor in tensors])


def _incoming(grad: Tensor) -> np.ndarray:
    if torch.is_grad_enabled():
        raise RuntimeError("The fused kernels have no second derivative. Leave create_graph off.")
    return grad.contiguous().numpy()


def _wanted(ctx: Any, index: int) -> bool:
    """Whether this pass backward needs an input's gradient.

    G-CENSOR makes one for the mask and one for the encoder, and `needs_input_grad` is true in both.
    """
    node = ctx.next_functions[index][0]
    if node is None or hasattr(node, "variable"):  # the engine does not tell for a leaf
        return node is not None
    return torch._C._will_engine_execute_node(node)


def _joined(copies: Tensor) -> Tensor:
    return copies[0] if len(copies) == 1 else copies.sum(0)


class _Aggregate(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, structure: tuple) -> Tensor:
        (indptr, source, _), views, width = structure, weight.shape[0], x.shape[2]
        out, parts = (
            x.new_empty(views, len(indptr) - 1, width),
            parts_for(views * source.size * width),
        )
        rows, weights, result = _arrays(x, weight, out)
        scale = np.empty(result.shape[:2], result.dtype)
        run(sums.forward, parts, rows, weights, *structure, scale, result)
        ctx.kept = parts, rows.shape, weights, (*structure, scale)
        ctx.states = (rows, result) if ctx.needs_input_grad[1] else None  # the large ones
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        (parts, shape, weights, structure), g = ctx.kept, _incoming(grad)
        d_x = d_weight = None
        if _wanted(ctx, 0):
            copies = grad.new_zeros(parts, *shape)
            run(sums.grad_x, parts, g, weights, *structure, copies)
            d_x = _joined(copies)
        if _wanted(ctx, 1):
            (rows, result), d_weight = ctx.states, grad.new_zeros(weights.shape)
            run(sums.grad_weight, parts, g, rows, *structure, result, d_weight)
        return d_x, d_weight, None


class _Attend(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scores: Tensor, mask: Tensor, structure: tuple) -> Tensor:
        (_, source, own), views, (heads, width) = structure, mask.shape[0], x.shape[2:]
        out = x.new_empty(views, len(own), heads, width)
        shares = x.new_empty(views, heads, len(source) + len(own))
        ctx.parts = parts_for(views * len(source) * heads * width)
        ctx.kept = _arrays(x, scores, mask), structure, *_arrays(shares, out)
        run(attention.forward, ctx.parts, *ctx.kept)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        (x, scores, mask), parts, for_mask = ctx.kept[0], ctx.parts, _wanted(ctx, 2)
        copies = parts if _wanted(ctx, 0) or _wanted(ctx, 1) else 0
        d_x, d_scores = (grad.new_zeros(copies, *array.shape) for array in (x, scores))
        d_mask = grad.new_zeros(mask.shape if for_mask else (0, 0))
        run(attention.grads, parts, *ctx.kept, _incoming(grad), _arrays(d_x, d_scores, d_mask))
        of_rows = (_joined(d_x), _joined(d_scores)) if copies else (None, None)
        return *of_rows, d_mask if for_mask else None, None


class _EdgeScores(Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        ctx.inputs, ctx.structure = _arrays(*arguments[:-1]), arguments[-1]
        out = arguments[0].new_zeros(len(ctx.structure[-1]))
        ctx.parts = parts_for(3 * out.numel() * len(ctx.inputs[-1]))
        run(scoring.forward, ctx.parts, ctx.inputs, ctx.structure, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        copies = [grad.new_zeros(ctx.parts, *array.shape) for array in ctx.inputs]
        run(scoring.grads, ctx.parts, ctx.inputs, ctx.structure, _incoming(grad), _arrays(*copies))
        return *map(_joined, copies), None


class _SparseProduct(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, rows: tuple) -> Tensor:
        out = weight.new_empty(len(rows[0]) - 1, weight.shape[1])
        ctx.rows, ctx.shape, ctx.parts = rows, weight.shape, parts_for(len(rows[1]) * out.shape[1])
        run(projection.sparse, ctx.parts, *rows, weight.contiguous(), out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        copies = grad.new_zeros(ctx.parts, *ctx.shape)
        run(projection.sparse_grad, ctx.parts, *ctx.rows, _incoming(grad), copies)
        return _joined(copies), None


class _BitProduct(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bits: np.ndarray) -> Tensor:
        out, parts = (
            weight.new_empty(len(bits), weight.shape[1]),
            parts_for(bits.size * weight.shape[1]),
        )
        ctx.bits, ctx.shape, ctx.tables = bits, weight.shape, (parts, projection.BYTES * 256, WIDE)
        run(projection.bits, parts, bits, weight.contiguous(), out.new_empty(ctx.tables), out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        out, tables = grad.new_empty(ctx.shape), grad.new_empty(ctx.tables)
        run(projection.bits_grad, len(tables), ctx.bits, _incoming(grad), tables, out)
        return out, None
