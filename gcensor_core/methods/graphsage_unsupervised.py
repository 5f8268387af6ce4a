"""GraphSAGE without labels: Hamilton et al. 2017, on inductive learning on large graphs.

Eq. 1: embeddings of unit length must be alike for nodes that share a short random walk, and unlike
those of nodes drawn by degree. What differs from the paper:
- only the last layer's output is scaled to unit length;
- an epoch draws one partner for each node, and every layer has the same fan-out.
"""

from typing import Literal

import numpy as np
import torch.nn.functional as F
from pydantic import Field

from gcensor_core.data.algorithms.walks import Noise, random_walks
from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import Loader
from gcensor_core.methods.base import Loss, Method, ProbeConfig
from gcensor_core.methods.links import batch_of
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig

SHARED_NOISE = 256  # negative samples that a batch shares, weighted to count as `negatives`


class GraphsageConfig(ProbeConfig):
    probe_defaults = {"encoder": {"name": "sage", "activation": "relu"}, "train": {"fanout": 25}}

    name: Literal["graphsage_unsupervised"] = "graphsage_unsupervised"
    walk_length: int = Field(5, ge=2, le=1000)
    """The nodes of a walk."""
    negatives: int = Field(20, ge=1, le=1000)
    """For each pair, Q."""


class GraphsageUnsupervised(Method):
    Config = GraphsageConfig
    config: GraphsageConfig

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Encoder:
        return Encoder(config, sizes, linear_outputs=config.hidden)

    def prepare(self, graph: Graph) -> None:
        super().prepare(graph)
        self._noise = Noise(graph)

    def step(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
        walks = random_walks(loader.graph, egos, self.config.walk_length, rng)
        partners = walks[range(len(egos)), rng.integers(1, walks.shape[1], size=len(egos))]
        batch, places = batch_of(loader, rng, egos, partners, self._noise.draw(SHARED_NOISE, rng))
        z = F.normalize(self.encoder.embed(batch)[0], dim=1)
        own, near, noise = (z.index_select(0, place) for place in places)
        terms = {
            "near": F.softplus(-(own * near).sum(1)).mean(),
            "noise": F.softplus(own @ noise.T).mean(),
        }
        return Loss(terms["near"] + self.config.negatives * terms["noise"], terms)
