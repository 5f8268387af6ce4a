"""RGCL: Li et al. 2022, Let Invariant Rationale Discovery Inspire Graph Contrastive Learning.

A generator gives each node of an ego-graph an attribution. Two *rationales* draw a share of the
nodes in proportion to it, and a *complement* to 1 minus it. The rationales must agree, against
other egos' rationales (sufficiency) and against all complements (independence). What differs:
- as in the G-CENSOR paper (E.2), graphs are ego-graphs;
- a graph's embedding is its ego's, so an attribution weighs a node's messages, not its part in a
  pooled sum, and it is a sigmoid, not a softmax over the graph;
- the generator has one GIN layer, and takes no part in the served prediction.
"""

from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.auxiliary import Auxiliary, AuxiliaryConfig, projection_head
from gcensor_core.nn.augment import keep_nodes
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.node_scorer import NodeScorer


class RgclConfig(AuxiliaryConfig):
    name: Literal["rgcl"] = "rgcl"
    tau: float = Field(0.2, gt=0)
    """The contrastive temperature."""
    keep: float = Field(0.8, gt=0, le=1)
    """The share of an ego's other nodes in each view, rho."""
    independence: float = Field(0.1, ge=0)
    """The weight of the independence term, lambda."""
    generator: int = Field(32, ge=1, le=1024)
    """The width of the generator."""


def draw_nodes(batch: EgoBatch, log_weight: Tensor, share: float) -> Tensor:
    """Flags [views, slots] on `share` of each ego's other nodes, drawn without replacement."""
    egos = batch.slots_within[0]
    owner = np.sort(batch.host.owner[egos:])
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    chosen = torch.from_numpy(place < np.round(share * np.bincount(owner)[owner])).to(log_weight)
    # The first arrivals of exponential clocks are such a draw.
    times = torch.empty_like(log_weight[:, egos:]).exponential_().log() - log_weight[:, egos:]
    order = times.argsort(1)
    order = order.gather(1, batch.owner[egos:][order].argsort(dim=1, stable=True))
    return F.pad(torch.zeros_like(times).scatter(1, order, chosen.expand_as(times)), (egos, 0))


class Rgcl(Auxiliary):
    Config = RgclConfig
    disjoint = True
    config: RgclConfig

    def __init__(self, config: RgclConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.generator = NodeScorer(sizes.features, config.generator, 1)
        self.project = projection_head(encoder.hidden, encoder.hidden, nn.ReLU())

    def masks(self, batch: EgoBatch) -> Tensor:
        """[3, edges]: two rationales and a complement."""
        score = self.generator(batch)[:, 0]
        log_weight = F.logsigmoid(torch.stack([score, score, -score]))
        kept = keep_nodes(batch, draw_nodes(batch, log_weight.detach(), self.config.keep))
        return kept * log_weight.exp().index_select(1, batch.source)

    def contrast(self, batch: EgoBatch) -> Tensor:
        hidden = self.encoder.embed(batch, self.masks(batch))
        one, other, complement = F.normalize(self.project(hidden), dim=-1)
        scores = one @ other.T / self.config.tau
        sufficiency = -scores.log_softmax(1).diagonal().mean()
        rivals = torch.cat([scores.diagonal()[:, None], one @ complement.T / self.config.tau], 1)
        return sufficiency - self.config.independence * rivals.log_softmax(1)[:, 0].mean()
