"""GAE: Kipf and Welling 2016, Variational Graph Auto-Encoders, with PyG's decoder and loss.

The encoder's last layer is linear, and the dot product of two embeddings predicts their edge. A
step samples edges and as many random pairs, where the paper reweights the whole adjacency matrix.
"""

from typing import Literal

import numpy as np

from gcensor_core.ego.batch import Loader
from gcensor_core.methods.base import Loss, Method, ProbeConfig
from gcensor_core.methods.links import batch_of, draw_pairs, reconstruction_loss
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig


class GaeConfig(ProbeConfig):
    probe_defaults = {"encoder": {"first_hidden": 256, "hidden": 128, "activation": "relu"}}

    name: Literal["gae"] = "gae"


class Gae(Method):
    Config = GaeConfig

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Encoder:
        return Encoder(config, sizes, linear_outputs=config.hidden)

    def step(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
        batch, pairs = batch_of(loader, rng, *draw_pairs(loader.graph, egos, rng))
        return Loss(reconstruction_loss(self.encoder.embed(batch)[0], *pairs))
