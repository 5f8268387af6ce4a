"""Scorer inputs that say whether an edge's ends agree with the ego about its class."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.nn.encoder import Encoder

EVIDENCE_WIDTH = 8  # ego with and without neighbours, times two ends with and without


@torch.no_grad()
def class_beliefs(encoder: Encoder, loader: Loader, nodes: np.ndarray) -> Tensor:
    """[nodes, 2, classes]: distinct nodes' class probabilities with and without neighbours."""
    beliefs = [
        torch.cat([encoder(batch)[0] for batch in source.shared_batches(nodes)])
        for source in (loader, loader.without_edges())
    ]
    return torch.stack(beliefs, 1).exp()


def edge_evidence(batch: EgoBatch, beliefs: Tensor) -> Tensor:
    """[edges, EVIDENCE_WIDTH]: dot products of the ego's beliefs with each end's.

    `beliefs` has one entry for each of the batch's rows.
    """
    own = beliefs.index_select(0, batch.row)
    agreement = (own.index_select(0, batch.owner) @ own.mT).flatten(1)  # [slots, 4]
    return torch.cat([agreement.index_select(0, end) for end in (batch.source, batch.target)], 1)
