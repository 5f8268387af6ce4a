"""Chooses between the compiled and the plain-torch form of the operations on edges."""

from types import ModuleType

from torch import Tensor

from gcensor_core.ego import fused, plain


def on(tensor: Tensor) -> ModuleType:
    """The fused kernels for a CPU tensor, and their plain-torch equivalents for any other."""
    return fused if tensor.device.type == "cpu" else plain
