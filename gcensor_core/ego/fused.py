"""The kernels as differentiable CPU operations. `twins` defines what each one computes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from gcensor_core.ego import kernels


def aggregate(x: Tensor, weight: Tensor, indptr: Tensor, source: Tensor) -> Tensor:
    out = _Aggregate.apply(x, weight.detach(), indptr, source)
    # The weights' gradient has a node of its own. G-CENSOR goes backward once for the mask and
    # once for the encoder, and autograd can skip a whole node but not half of one.
    if weight.requires_grad:
        out = out + _WeightGradient.apply(weight, x.detach(), indptr, source)
    return out


def edge_mlp(
    at_target: Tensor,
    at_source: Tensor,
    extra: Tensor,
    extra_weight: Tensor,
    out_weight: Tensor,
    indptr: Tensor,
    source: Tensor,
) -> Tensor:
    return _EdgeMlp.apply(at_target, at_source, extra, extra_weight, out_weight, indptr, source)


def sparse_product(indptr: Tensor, columns: Tensor, values: Tensor, weight: Tensor) -> Tensor:
    # A sparse product is a weighted sum of the weight's rows.
    out = _Aggregate.apply(weight[None, :, None], values[None, :, None], indptr, columns)
    return out.view(len(indptr) - 1, weight.shape[1])


def drop(values: Tensor, rate: float) -> Tensor:
    out = values.new_empty(values.shape)
    key = int(torch.randint(2**32, ()))
    kernels.drop(values.detach().reshape(-1).numpy(), rate, key, out.view(-1).numpy())
    return out


def _run(kernel: Callable[..., None], *tensors: Tensor) -> None:
    kernel(*(tensor.detach().contiguous().numpy() for tensor in tensors))


class _Aggregate(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, indptr: Tensor, source: Tensor) -> Tensor:
        ctx.save_for_backward(weight, indptr, source)
        ctx.shape = x.shape
        out = x.new_zeros(len(weight), len(indptr) - 1, *x.shape[2:])
        _run(kernels.aggregate, x, weight, indptr, source, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        out = grad.new_zeros(ctx.shape)
        _run(kernels.aggregate_grad_x, grad, *ctx.saved_tensors, out)
        return out, None, None, None


class _WeightGradient(Function):
    """Zero going forward; going backward, the gradient of `aggregate` for its weights."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, x: Tensor, indptr: Tensor, source: Tensor) -> Tensor:
        ctx.save_for_backward(x, indptr, source)
        ctx.shape = weight.shape
        return x.new_zeros(()).expand(len(weight), len(indptr) - 1, *x.shape[2:])

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        out = grad.new_zeros(ctx.shape)
        _run(kernels.aggregate_grad_weight, grad, *ctx.saved_tensors, out)
        return out, None, None, None


class _EdgeMlp(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        out = inputs[0].new_zeros(len(inputs[-1]))
        _run(kernels.edge_mlp, *inputs, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensors
        grads = [grad.new_zeros(inputs[index].shape) for index in (0, 1, 3, 4)]
        _run(kernels.edge_mlp_grads, grad, *inputs, *grads)
        return grads[0], grads[1], None, grads[2], grads[3], None, None
