"""Random views of a batch. They are drawn on the CPU, so a seed gives the same on any device."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.gather import gather_rows
from gcensor_core.kernels.devices import send

Chance = float | np.ndarray


def drop_edges(batch: EgoBatch, chance: Chance) -> Tensor:
    """A mask [edges] under which the two directions of an edge go or stay together."""
    draws, reverse = torch.rand(len(batch.source)).numpy(), batch.host_reverse
    draws = draws[np.maximum(np.arange(len(draws)), reverse)]
    return send(draws >= chance, batch.walk.device, batch.walk.dtype)


def mask_features(batch: EgoBatch, features: int, chance: Chance) -> EgoBatch:
    """The same columns are set to 0 for every node."""
    if not np.any(chance):
        return batch
    kept = send(torch.rand(features).numpy() >= chance, batch.walk.device, batch.walk.dtype)
    return replace(batch, x=batch.x.scale_columns(kept))


def shuffle_features(batch: EgoBatch, graph: Graph) -> EgoBatch:
    """The batch's nodes keep their edges, and swap their features."""
    others = batch.nodes[torch.randperm(len(batch.nodes)).numpy()]
    return replace(batch, x=gather_rows(graph.x, others, batch.walk.device, batch.walk.dtype))


def keep_nodes(batch: EgoBatch, kept: Tensor) -> Tensor:
    """A mask [views, edges] from a weight [views, slots] for each node. Egos always stay."""
    egos = batch.slots_within[0]
    kept = torch.cat([torch.ones_like(kept[:, :egos]), kept[:, egos:]], 1)
    return kept.index_select(1, batch.source) * kept.index_select(1, batch.target)
