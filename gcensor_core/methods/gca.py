"""GCA: Zhu et al. 2021, Graph Contrastive Learning with Adaptive Augmentation.

GRACE, with views that spare the edges and the features of central nodes. It shares GRACE's
differences. An edge's importance is the mean of both ends' centrality, as the paper has it for
undirected graphs; the authors' code takes one end's. A feature that no node has is left out of the
normalisation, where its logarithm would spoil every other.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from gcensor_core.data.algorithms.centrality import Centrality, centrality
from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.grace import Grace, NodeContrastConfig
from gcensor_core.nn.augment import Chance

Scheme = Literal["adaptive", "uniform"]


class GcaConfig(NodeContrastConfig):
    name: Literal["gca"] = "gca"
    centrality: Centrality = "degree"
    cutoff: float = Field(0.7, gt=0, le=1)
    """No adaptive chance is higher."""
    topology: Scheme = "adaptive"
    """`uniform` is the ablation GCA-T."""
    attributes: Scheme = "adaptive"
    """`uniform` is the ablation GCA-A."""


class Unimportance:
    """(max - s) / (max - mean) for s the logarithm of a weight: 0 at the top, and 1 on average."""

    def __init__(self, weights: np.ndarray) -> None:
        logs = np.log(weights[weights > 0]) if weights.any() else np.zeros(1)
        self.top, self.span = logs.max(), logs.max() - logs.mean()

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        if self.span < 1e-9:  # all are equally important
            return np.ones_like(weights)
        return (self.top - np.log(np.maximum(weights, 1e-300))) / self.span


class Gca(Grace):
    Config = GcaConfig
    config: GcaConfig

    def prepare(self, graph: Graph) -> None:
        super().prepare(graph)
        self._centrality = centrality(graph, self.config.centrality)
        self._of_edge = Unimportance(self._centrality[graph.edge_index].mean(0))
        weights = (abs(graph.x[:]).T @ self._centrality.astype(np.float32)).astype(float)
        self._of_features = Unimportance(weights)(weights)

    def edge_chances(self, batch: EgoBatch, rate: float) -> Chance:
        if self.config.topology == "uniform":
            return rate
        of_slot = self._centrality[batch.nodes[batch.host.row]]
        weights = (of_slot[batch.host.source] + of_slot[batch.host.target]) / 2
        return np.minimum(self._of_edge(weights) * rate, self.config.cutoff)

    def feature_chances(self, rate: float) -> Chance:
        if self.config.attributes == "uniform":
            return rate
        return np.minimum(self._of_features * rate, self.config.cutoff)
