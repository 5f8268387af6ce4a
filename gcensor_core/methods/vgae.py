"""VGAE: Kipf and Welling 2016, Variational Graph Auto-Encoders, with PyG's sampling and losses.

GAE whose embeddings are Gaussian, under a standard normal prior. The mean is served. It samples
pairs as GAE does.
"""

from typing import Literal

import numpy as np
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.methods.base import Loss, Method, ProbeConfig
from gcensor_core.methods.gae import GaeConfig
from gcensor_core.methods.links import batch_of, draw_pairs, reconstruction_loss
from gcensor_core.nn.classifier import Mask
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.pyg import pyg_nn

MAX_LOG_STD = 10
START_LOG_STD = -2  # at 0, the noise of a wide embedding saturates every dot product


class VgaeConfig(ProbeConfig):
    probe_defaults = GaeConfig.probe_defaults

    name: Literal["vgae"] = "vgae"


class Gaussian(Encoder):
    def moments(self, batch: EgoBatch, mask: Mask = None) -> tuple[Tensor, Tensor]:
        """The mean and the logarithm of the deviation, each [views, egos, hidden]."""
        mean, log_std = super().embed(batch, mask).chunk(2, dim=-1)
        return mean, (log_std + START_LOG_STD).clamp(max=MAX_LOG_STD)

    def embed(self, batch: EgoBatch, mask: Mask = None) -> Tensor:
        return self.moments(batch, mask)[0]


class Vgae(Method):
    Config = VgaeConfig
    encoder: Gaussian

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Gaussian:
        return Gaussian(config, sizes, linear_outputs=2 * config.hidden)

    def step(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
        batch, pairs = batch_of(loader, rng, *draw_pairs(loader.graph, egos, rng))
        moments, vgae = [m[0] for m in self.encoder.moments(batch)], pyg_nn().VGAE(nn.Identity())
        terms = {
            "reconstruction": reconstruction_loss(vgae.reparametrize(*moments), *pairs),
            "kl": vgae.kl_loss(*moments),
        }
        return Loss(terms["reconstruction"] + terms["kl"] / loader.graph.num_nodes, terms)
