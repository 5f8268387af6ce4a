"""GRACE: Zhu et al. 2020, Deep Graph Contrastive Representation Learning.

Two views drop edges and mask features uniformly. A node's other view is its positive, and other
nodes in both views are its negatives. Two things differ from the paper:
- negatives come from a random `pool` of the batch, unless that is null;
- the two directions of an edge are dropped together.
"""

from typing import ClassVar, Literal

from pydantic import Field
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.auxiliary import Auxiliary, TwoViewsConfig, projection_head
from gcensor_core.methods.base import MethodConfig
from gcensor_core.nn.augment import Chance, drop_edges, mask_features
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.infonce import info_nce


class NodeContrastConfig(TwoViewsConfig):
    tau: float = Field(0.3, gt=0)
    """The contrastive temperature."""
    projector: int = Field(64, ge=1, le=4096)
    """The hidden width of the projection head."""
    pool: int | None = Field(256, ge=2)
    """How many nodes are contrasted with each other; null for the whole batch, in chunks."""


class GraceConfig(NodeContrastConfig):
    name: Literal["grace"] = "grace"


class Grace(Auxiliary):
    Config: ClassVar[type[MethodConfig]] = GraceConfig
    config: NodeContrastConfig

    def __init__(self, config: NodeContrastConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.project = projection_head(encoder.hidden, config.projector, nn.ELU())

    def contrast(self, batch: EgoBatch) -> Tensor:
        a, b = (self.project(self._view(batch, *rates)) for rates in self.config.views)
        return info_nce(a, b, self.config.tau, self.config.pool)

    def edge_chances(self, batch: EgoBatch, rate: float) -> Chance:
        return rate

    def feature_chances(self, rate: float) -> Chance:
        return rate

    def _view(self, batch: EgoBatch, edges: float, features: float) -> Tensor:
        mask = drop_edges(batch, self.edge_chances(batch, edges))
        masked = mask_features(batch, self.graph.num_features, self.feature_chances(features))
        return self.encoder.embed(masked, mask)[0]
