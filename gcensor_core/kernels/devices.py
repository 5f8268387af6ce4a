"""Checking that a GPU can be used, and getting work to it without waiting."""

import os
import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from gcensor_core.base.errors import DeviceError, InputError

Device = torch.device | str
Item = TypeVar("Item")
RESIDENT_SHARE = 0.25  # the most free GPU memory that we fill, since other trials may need it


def is_cpu(device: Device) -> bool:
    return (device if isinstance(device, str) else device.type) == "cpu"


def usable(device: Device) -> torch.device:
    """The device that a caller named, or an error that says why it cannot be used.

    A GPU gets its number, since plain `cuda` means GPU 0 on a new thread, such as `ahead`'s.
    """
    try:
        named = torch.device(device)
    except (RuntimeError, TypeError):
        raise InputError("device", f"Give 'cpu', 'cuda' or 'cuda:N', not {device!r}.") from None
    if named.type != "cuda":
        return named
    require_cuda(named.index)
    return torch.device("cuda", torch.cuda.current_device()) if named.index is None else named


def device_for(gpus: float) -> str:
    """Where work that asks for this many GPUs runs. Ray shows a process only its own GPUs."""
    return usable("cuda" if gpus else "cpu").type


def require_cuda(index: int | None = None) -> None:
    """Raise a `DeviceError` unless torch can compute on this GPU, or else on the current one."""
    if fault := _cuda_fault(index):
        raise DeviceError(
            f"No GPU can be used on {platform.node()}: {fault} To use the CPU instead, leave out "
            "`resources.gpus`, a batch job's `gpu`, or `device` in Python."
        )


def _cuda_fault(index: int | None) -> str | None:
    build = f"torch {torch.__version__}"
    if not torch.backends.cuda.is_built():
        return f"{build} is a CPU build. Install a CUDA build of torch, or run our CUDA image."
    try:
        torch.cuda.init()
    except RuntimeError as error:  # `is_available` would hide the cause
        return _start_fault(str(error), build)
    if index is not None and index >= (count := torch.cuda.device_count()):
        return f"there is no cuda:{index}. Give a number below {count}."
    built = [int(arch[3:].rstrip("af")) for arch in torch.cuda.get_arch_list() if "sm_" in arch]
    major, minor = torch.cuda.get_device_capability(index)
    if 10 * major + minor < min(built, default=0):
        return (
            f"{build} has no code for a GPU as old as the {torch.cuda.get_device_name(index)}. "
            "Install a build of torch for an older CUDA."
        )
    return None


def _start_fault(message: str, build: str) -> str:
    """The cause and the cure, from what torch said when it could not start CUDA."""
    if "no NVIDIA driver" in message:
        return (
            "no NVIDIA driver was found. Install one. A container also needs NVIDIA's Container "
            "Toolkit, and must be started with the GPUs."
        )
    if "too old" in message:
        return (
            f"the NVIDIA driver is too old for {build}. Update the driver, or install a build of "
            "torch for an older CUDA."
        )
    if "No CUDA GPUs" in message:
        shown = os.environ.get("CUDA_VISIBLE_DEVICES")
        hint = "" if shown is None else f", and CUDA_VISIBLE_DEVICES, which is {shown!r}"
        return f"the driver shows this process no GPU. Check `nvidia-smi`{hint}."
    return f"CUDA did not start. Check `nvidia-smi`. torch says: {message.rstrip('. ')}."


def describe(device: Device) -> str:
    """As results record it: `cpu`, or `cuda` and the GPU's name in brackets."""
    kind = torch.device(device).type
    return f"{kind} ({torch.cuda.get_device_name(device)})" if kind == "cuda" else kind


def send(values: np.ndarray | Tensor, device: Device, dtype: torch.dtype | None = None) -> Tensor:
    """Copy to the device through pinned memory, so as not to wait for the GPU's queued work."""
    tensor = torch.from_numpy(values) if isinstance(values, np.ndarray) else values
    if is_cpu(device):
        return tensor if dtype in (None, tensor.dtype) else tensor.to(dtype)
    if not str(device).startswith("cuda"):
        return tensor.to(device, dtype)
    return tensor.pin_memory().to(device, non_blocking=True).to(dtype or tensor.dtype)


def has_room(device: Device, size: int) -> bool:
    """Whether `size` bytes may stay on the device."""
    if not str(device).startswith("cuda"):
        return True
    return size <= RESIDENT_SHARE * torch.cuda.mem_get_info(torch.device(device).index)[0]


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items in the same order, each made on a thread while the one before is in use."""
    with ThreadPoolExecutor(1, "ahead") as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
