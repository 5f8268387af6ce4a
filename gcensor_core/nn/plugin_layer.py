"""Runs a user's own PyG layer on ego-graphs, under masks that it knows nothing of.

An edge of weight 0 is deleted, and any other weight multiplies the edge's message. The weights
travel in a context variable and not on the module, so that requests can share a model.
"""

from contextvars import ContextVar
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gcensor_core.base.errors import InputError
from gcensor_core.nn.block import Block
from gcensor_core.nn.linear import Input
from gcensor_core.nn.pyg import pyg_nn

_WEIGHTS = ContextVar[Tensor]("weights")


def accept_masks(layers: nn.Module) -> None:
    for module in layers.modules():
        if isinstance(module, pyg_nn().MessagePassing):
            module.register_message_forward_hook(_weigh)


def run(layer: nn.Module, x: Input, block: Block) -> Tensor:
    """[views, slots, width]"""
    if not isinstance(x, Tensor):
        x = block.at_targets(x.dense()[None])
    edge_index, outputs = torch.stack([block.source, block.target]), []
    for view, mask in enumerate(block.mask):
        present = mask > 0
        token = _WEIGHTS.set(mask[present])
        try:
            outputs.append(layer(x[view % len(x)], edge_index[:, present]))
        finally:
            _WEIGHTS.reset(token)
    return torch.stack(outputs)


def _weigh(module: Any, inputs: object, messages: Tensor) -> Tensor:
    weights, shape = _WEIGHTS.get(), [1] * messages.dim()
    shape[module.node_dim] = -1
    loops = messages.shape[module.node_dim] - len(weights)  # PyG's layers append their self-loops
    if loops < 0:
        raise InputError(
            "encoder.name",
            f"{type(module).__name__} sends fewer messages than it has edges, so they cannot be "
            "masked. Send one for each edge, in the order given.",
        )
    return messages * F.pad(weights, (0, loops), value=1).view(shape)
