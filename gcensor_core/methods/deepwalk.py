"""DeepWalk: Perozzi et al. 2014, Online Learning of Social Representations.

Skip-gram on uniform random walks learns a vector for each node; an epoch walks once from each.
It uses negative sampling and Adam, where the paper has a hierarchical softmax and plain SGD.
Of `encoder` it takes only `hidden`, and it has no weight decay.
"""

from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import nn

from gcensor_core.data.algorithms.skipgram import SHARED_NOISE, initial_vectors, skipgram_loss
from gcensor_core.data.algorithms.walks import Noise, random_walks
from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import Loader
from gcensor_core.methods.base import Loss, Method, MethodConfig, ProbeConfig
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.stored import Stored


class WalkConfig(ProbeConfig):
    dense_gradients = False
    probe_defaults = {
        "encoder": {"hidden": 128},
        "train": {"epochs": 20, "batch_size": 256, "lr": 0.01},
    }

    walk_length: int = Field(40, ge=2, le=200)
    """The nodes of a walk."""
    window: int = Field(10, ge=1)
    """The farthest context, in steps."""
    negatives: int = Field(5, ge=1, le=1000)
    """For each context."""
    features: bool = False
    """The probe also reads the node's features."""

    @property
    def transductive(self) -> bool:
        return True


class DeepwalkConfig(WalkConfig):
    name: Literal["deepwalk"] = "deepwalk"


class Deepwalk(Method):
    Config: ClassVar[type[MethodConfig]] = DeepwalkConfig
    uses_edges = False
    config: WalkConfig

    def __init__(self, config: WalkConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.contexts = nn.Parameter(torch.zeros(sizes.nodes, encoder.hidden))

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Stored:
        vectors = initial_vectors(sizes.nodes, config.hidden)
        return Stored(vectors, sizes.features if self.config.features else 0, sizes.classes)

    def make_optimiser(self, lr: float, weight_decay: float) -> torch.optim.Optimizer:
        return torch.optim.SparseAdam(self.parameters(), lr)

    def prepare(self, graph: Graph) -> None:
        super().prepare(graph)
        self._noise = Noise(graph)

    def walks(self, starts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return random_walks(self.graph, starts, self.config.walk_length, rng)

    def step(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
        tables = self.encoder.get_parameter("vectors"), self.contexts
        nodes = self.walks(egos, rng), self._noise.draw((len(egos), SHARED_NOISE), rng)
        return Loss(skipgram_loss(*tables, *nodes, self.config.window, self.config.negatives))
