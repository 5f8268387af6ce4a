"""BGRL: Thakoor et al. 2021, Large-Scale Representation Learning on Graphs via Bootstrapping.

The encoder predicts, from one view, what a slowly following copy of it makes of another. There are
no negatives. Two things differ from the paper:
- the learning rate is constant, not warmed up and annealed;
- the copy starts equal to the encoder.
"""

import copy
import math
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.auxiliary import Auxiliary, TwoViewsConfig, projection_head
from gcensor_core.nn.augment import drop_edges, mask_features
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig


class BgrlConfig(TwoViewsConfig):
    probe_defaults = {"encoder": {"first_hidden": 256, "hidden": 128, "batch_norm": True}}

    name: Literal["bgrl"] = "bgrl"
    predictor: int = Field(512, ge=1, le=4096)
    """The hidden width of the predictor."""
    momentum: float = Field(0.99, ge=0, le=1)
    """The share of the copy's weights that stays in a step, at first."""
    momentum_steps: int = Field(10_000, ge=1)
    """Over this many steps, that share rises to 1 along a cosine."""


class Bgrl(Auxiliary):
    Config = BgrlConfig
    config: BgrlConfig
    steps: Tensor

    def __init__(self, config: BgrlConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.target = copy.deepcopy(self.encoder).requires_grad_(False)
        self.predict = projection_head(encoder.hidden, config.predictor, nn.PReLU())
        self.register_buffer("steps", torch.zeros(()))

    def contrast(self, batch: EgoBatch) -> Tensor:
        self._follow()
        views = [
            (mask_features(batch, self.graph.num_features, features), drop_edges(batch, edges))
            for edges, features in self.config.views
        ]
        guesses = torch.cat([self.predict(self.encoder.embed(*view)) for view in views])
        with torch.no_grad():
            targets = torch.cat([self.target.embed(*view) for view in reversed(views)])
        return 2 - 2 * F.cosine_similarity(guesses, targets, dim=-1).mean()

    @torch.no_grad()
    def _follow(self) -> None:
        progress = (self.steps / self.config.momentum_steps).clamp(max=1)
        moved = (1 - self.config.momentum) * (1 + (math.pi * progress).cos()) / 2
        for name, slow in self.target.named_parameters():
            if not name.startswith("classify."):  # which a probe fits to labels
                slow.lerp_(self.encoder.get_parameter(name), moved)
        self.steps += 1
