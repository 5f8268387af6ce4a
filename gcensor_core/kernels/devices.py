"""Getting work to a GPU without waiting for it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

Device = torch.device | str
Item = TypeVar("Item")
RESIDENT_SHARE = 0.25  # the most free GPU memory that we fill, since other trials may need it


def is_cpu(device: Device) -> bool:
    return (device if isinstance(device, str) else device.type) == "cpu"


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
