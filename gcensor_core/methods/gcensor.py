"""G-CENSOR with two changes that keep its scorer from collapsing.

- A keep budget replaces eq. 8. One L1 term over all edges is dominated by the far hop, and ends
  with nearly every edge kept or nearly none.
- The scorer may also see evidence: whether the encoder puts an edge's ends in the ego's class.
"""

from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.methods.gcensor_paper import CounterfactualConfig, GcensorPaper
from gcensor_core.nn import losses
from gcensor_core.nn.encoder import EncoderConfig
from gcensor_core.nn.evidence import EVIDENCE_WIDTH, class_beliefs, edge_evidence


class GcensorConfig(CounterfactualConfig):
    name: Literal["gcensor"] = "gcensor"
    alpha: float = Field(1.0, ge=0)
    """The weight of the keep budget."""
    keep: float = Field(0.4, gt=0, lt=1)
    """The mean edge probability that the budget asks of each hop."""
    evidence: bool = True
    """Show the scorer how far the encoder thinks an edge's ends agree with the ego."""


class Gcensor(GcensorPaper):
    Config = GcensorConfig
    config: GcensorConfig

    def __init__(
        self, config: GcensorConfig, encoder: EncoderConfig, features: int, classes: int
    ) -> None:
        super().__init__(config, encoder, features, classes, EVIDENCE_WIDTH * config.evidence)
        self._beliefs = torch.empty(0)

    def start_epoch(self, loader: Loader) -> None:
        # An outer node's belief needs hops that no batch holds, so all are taken once an epoch.
        if self.config.evidence:
            self._beliefs = class_beliefs(self.encoder, loader, np.arange(loader.graph.num_nodes))

    def training_scores(self, batch: EgoBatch) -> Tensor:
        if not self.config.evidence:
            return self.scorer(batch)
        return self.scorer(batch, edge_evidence(batch, self._beliefs[batch.nodes]))

    def size_term(self, batch: EgoBatch, theta: Tensor) -> Tensor:
        return losses.budget_loss(batch.by_hop(theta), self.config.keep)

    def edge_probabilities(self, batch: EgoBatch, loader: Loader) -> Tensor:
        if not self.config.evidence:
            return self.scorer(batch).sigmoid()
        beliefs = class_beliefs(self.encoder, loader, batch.nodes)
        return self.scorer(batch, edge_evidence(batch, beliefs)).sigmoid()
