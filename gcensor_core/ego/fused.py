"""The kernels as differentiable CPU operations. `plain` defines what each one computes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from gcensor_core.ego.noise import drop, dropout
from gcensor_core.kernels import attention, projection, scoring, sums
from gcensor_core.kernels.simd import WIDE

__all__ = ["aggregate", "attend", "bit_product", "drop", "dropout", "edge_scores", "sparse_product"]

Grads = tuple[Tensor | None, ...]
_NO_ROWS = torch.empty(0, dtype=torch.int64)
_TABLE = projection.BYTES * 256, WIDE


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


def _needs_grad(ctx: Any, index: int) -> bool:
    """Whether the running backward pass needs the gradient of the input at `index`.

    G-CENSOR runs one pass for the mask and one for the encoder. The public `needs_input_grad` is
    true in both, so it would compute each gradient twice. pyproject.toml pins torch's version.
    """
    node = ctx.next_functions[index][0]
    if node is None or hasattr(node, "variable"):  # the engine cannot be asked about a leaf
        return node is not None
    return torch._C._will_engine_execute_node(node)


class _Aggregate(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, structure: tuple) -> Tensor:
        out = x.new_empty(len(weight), len(structure[0]) - 1, x.shape[2])
        rows, weights, result = _arrays(x, weight, out)
        scale = np.empty(result.shape[:2], result.dtype)
        sums.forward(rows, weights, structure, scale, result)
        ctx.kept = rows.shape, weights, structure, scale
        ctx.states = (rows, result) if ctx.needs_input_grad[1] else None  # large, so only if needed
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        (shape, weights, structure, scale), g = ctx.kept, _incoming(grad)
        d_x = d_weight = None
        if _needs_grad(ctx, 0):
            d_x = grad.new_zeros(shape)
            sums.grad_x(g, weights, structure, scale, d_x.numpy())
        if _needs_grad(ctx, 1):
            (rows, result), d_weight = ctx.states, grad.new_zeros(weights.shape)
            sums.grad_weight(g, rows, structure, scale, result, d_weight.numpy())
        return d_x, d_weight, None


class _Attend(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scores: Tensor, mask: Tensor, structure: tuple) -> Tensor:
        (_, source, own), views, (heads, width) = structure, mask.shape[0], x.shape[2:]
        out = x.new_empty(views, len(own), heads, width)
        weights = x.new_empty(views, heads, len(source) + len(own))
        ctx.kept = _arrays(x, scores, mask), structure, *_arrays(weights, out)
        attention.forward(*ctx.kept)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        inputs, structure, weights, result = ctx.kept
        for_rows = _needs_grad(ctx, 0) or _needs_grad(ctx, 1)
        needed = for_rows, for_rows, _needs_grad(ctx, 2)
        grads = [
            grad.new_zeros(array.shape if need else (0,) * array.ndim)
            for array, need in zip(inputs, needed, strict=True)
        ]
        attention.grads(inputs, structure, weights, result, _incoming(grad), _arrays(*grads))
        return *(d if need else None for d, need in zip(grads, needed, strict=True)), None


class _EdgeScores(Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        ctx.inputs, ctx.structure = _arrays(*arguments[:-1]), arguments[-1]
        out = arguments[0].new_zeros(len(ctx.structure[-1]))
        scoring.forward(ctx.inputs, ctx.structure, out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        grads = [grad.new_zeros(array.shape) for array in ctx.inputs]
        scoring.grads(ctx.inputs, ctx.structure, _incoming(grad), _arrays(*grads))
        return *grads, None


class _SparseProduct(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, rows: tuple) -> Tensor:
        ctx.rows, ctx.shape = rows, weight.shape
        out = weight.new_empty(len(rows[0]) - 1, weight.shape[1])
        projection.sparse(rows, *_arrays(weight, out))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        out = grad.new_zeros(ctx.shape)
        projection.sparse_grad(ctx.rows, _incoming(grad), out.numpy())
        return out, None


class _BitProduct(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bits: np.ndarray) -> Tensor:
        ctx.bits, ctx.shape = bits, weight.shape
        out, table = weight.new_empty(len(bits), weight.shape[1]), weight.new_empty(_TABLE)
        projection.bits(bits, *_arrays(weight, table, out))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Grads:
        out, table = grad.new_empty(ctx.shape), grad.new_empty(_TABLE)
        projection.bits_grad(ctx.bits, _incoming(grad), *_arrays(table, out))
        return out, None
