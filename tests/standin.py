"""A stand-in for a GPU: a torch device of its own, whose tensors hold their data on the CPU.

It refuses what CUDA refuses: an operation on tensors of two devices, and `.numpy()`. It cannot show
speed, memory, or faults in CUDA's own kernels. `install` changes torch for the rest of the process.
"""

from functools import cache, partial

import torch
from torch import Tensor
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "standin"
aten, CPU = torch.ops.aten, torch.device("cpu")
FACTORIES = (
    *("empty.memory_format", "empty_strided", "zeros", "ones", "full", "scalar_tensor"),
    *("arange", "arange.start", "arange.start_step", "eye", "eye.m", "rand", "randn", "randperm"),
)
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
FILLING = {aten.fill_, aten.masked_fill, aten.masked_fill_, aten.index_fill, aten.index_fill_}


class MixedDevicesError(RuntimeError):
    pass


class Held(Tensor):
    """A tensor on the stand-in. It claims that device, and `values` is the real tensor."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        dense = values.layout == torch.strided
        held = Tensor._make_wrapper_subclass(
            cls,
            values.shape,
            strides=values.stride() if dense else None,
            storage_offset=values.storage_offset() if dense else None,
            dtype=values.dtype,
            layout=values.layout,
            device=torch.device(NAME, 0),
        )
        held.real_values = values
        return held

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _run(operation, *args, **kwargs or {})

    def __repr__(self):
        return f"Held({self.real_values!r})"

    def tolist(self):
        return self.real_values.tolist()


@cache
def install():
    """Returns the library of its operations, which torch would otherwise drop."""
    _setup_privateuseone_for_python_backend(NAME)
    torch.autograd.set_multithreading_enabled(False)
    library = torch.library.Library("aten", "IMPL")
    for name in FACTORIES:
        packet, _, overload = name.partition(".")
        operation = getattr(getattr(aten, packet), overload or "default")
        library.impl(name, partial(_run, operation), "PrivateUse1")
    library.impl("_copy_from", _copy_from, "PrivateUse1")  # `torch.tensor` bypasses `Held`
    return library


def _copy_from(source, target, non_blocking=False):
    _real(target).copy_(_real(source))
    return target


def _run(operation, *args, **kwargs):
    """Run it on the real tensors. The results are on the stand-in, unless it asks for the CPU."""
    _refuse_mixing(operation, args, kwargs)
    leaves = kwargs.get("device") is not None and kwargs["device"].type != NAME
    real = {name: _real(value) for name, value in kwargs.items()}
    if kwargs.get("device") is not None and not leaves:
        real["device"] = CPU
    result = operation(*_real(args), **real)
    if leaves:
        return result
    changed = [t for t in _tensors((args, kwargs.get("out"))) if _real(t) is result]
    if not (changed and operation._schema.is_mutable):
        return _held(result)
    if changed[0].shape != result.shape:
        with torch._C._DisableTorchDispatch():  # such as `squeeze_`, which changes the shape
            torch._C._set_meta_in_tls_dispatch_include(True)
            try:
                changed[0].as_strided_(result.shape, result.stride(), result.storage_offset())
            finally:
                torch._C._set_meta_in_tls_dispatch_include(False)
    return changed[0]


def _refuse_mixing(operation, args, kwargs):
    """Like CUDA, it takes indices from the CPU, and single numbers for pointwise operations."""
    packet = operation.overloadpacket
    if packet is aten.copy_:
        return
    if packet in INDEXING and isinstance(args[0], Held):
        args = args[0], *args[2:]
    takes_numbers = torch.Tag.pointwise in operation.tags or packet in INDEXING | FILLING
    for place, tensor in enumerate(_tensors((args, list(kwargs.values())))):
        is_written = place == 0 and operation._schema.is_mutable
        if not isinstance(tensor, Held) and (tensor.dim() or is_written or not takes_numbers):
            raise MixedDevicesError(f"{operation} got tensors on both {NAME} and the CPU.")


def _tensors(value):
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, Tensor) else []


def _real(value):
    if isinstance(value, list | tuple):
        return [_real(item) for item in value]
    return value.real_values if isinstance(value, Held) else value


def _held(value):
    if isinstance(value, list | tuple):
        return type(value)(map(_held, value))
    return Held(value) if isinstance(value, Tensor) else value
