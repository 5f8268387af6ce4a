"""Predicting from views that differ only in the egos' own edges.

With two layers, a neighbour whose edge is kept has the same state in all such views, and one whose
edge is masked is not read. So the far edges, which are nearly all, need only be read once.
"""

from dataclasses import replace
from typing import cast

import numpy as np
import torch
from torch import Tensor

from gcensor_core.base.interrupts import interruption_point
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.masks import in_passes, under_masks
from gcensor_core.kernels.devices import send
from gcensor_core.nn.block import Block, Views
from gcensor_core.nn.classifier import Classifier
from gcensor_core.nn.encoder import Encoder

LEAST_SPARED = 2**14  # edges in all views, under which whole passes are as quick


def is_local(encoder: Classifier) -> bool:
    """Whether a layer reads no edges but its target's own. A GCN reads its sources' degrees."""
    if not isinstance(encoder, Encoder) or type(encoder).embed is not Encoder.embed:
        return False
    return encoder.exact_masks and encoder.config.name != "gcn"


@torch.no_grad()
def under_own_masks(
    inference: Inference,
    edges: UndirectedEdges,
    served: np.ndarray,
    kept: np.ndarray,
    also: np.ndarray | None = None,
) -> Tensor:
    """[views, egos, classes], where `kept` [views, own edges] flags those of `edges.own` that stay.

    Only `served` edges are in those views. Any others [views, edges] follow them as `also`.
    """
    encoder, kept = inference.method.encoder, kept & served[edges.own]
    spared = (len(kept) - 1) * (len(edges) - len(edges.own))
    if edges.batch.hops == 2 and spared >= LEAST_SPARED and is_local(encoder):
        shared = _sharing_neighbours(inference, edges, served, kept)
        return shared if also is None else torch.cat([shared, under_masks(encoder, edges, also)])
    masks = np.tile(served, (len(kept), 1))
    masks[:, edges.own] = kept
    return under_masks(encoder, edges, masks if also is None else np.vstack([masks, also]))


def _sharing_neighbours(
    inference: Inference, edges: UndirectedEdges, served: np.ndarray, kept: np.ndarray
) -> Tensor:
    encoder, batch, found = cast(Encoder, inference.method.encoder), edges.batch, []
    states = encoder.layer(0, batch.x, Block(Views(batch, edges.mask(served)), 0))
    neighbours = states[:, batch.slots_within[0] :]
    # The egos' graphs of one hop have the same slots and edges, in the same order.
    near = replace(inference.loader, hops=1).batch(batch.egos)
    slots = torch.arange(states.shape[1], device=states.device)
    by_slot = replace(near, row=slots, rows_within=near.slots_within)
    for part in in_passes(encoder, edges, kept, len(edges.own)):
        interruption_point()
        mask = send(part, states.device, states.dtype)
        egos = encoder.layer(0, near.x, Block(Views(near, mask), 0))
        hidden = torch.cat([egos, neighbours.expand(len(part), -1, -1)], 1)
        found.append(encoder.layer(1, hidden, Block(Views(by_slot, mask), 0)))
    return encoder.log_probabilities(torch.cat(found))
