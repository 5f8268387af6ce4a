"""GMI: Peng et al. 2020, on maximising graphical mutual information.

A node's embedding must tell the raw features of the node and its neighbours from those of random
nodes (the Jensen-Shannon bound, with a bilinear score), and must predict its edges. This is
GMI-mean, which weighs those neighbours equally. Both terms are sampled, where the paper sums over
all neighbours and all pairs.
"""

from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from gcensor_core.data.algorithms.walks import draw_neighbours
from gcensor_core.ego.batch import Loader
from gcensor_core.ego.gather import gather_rows
from gcensor_core.methods.base import Loss, Method, ProbeConfig
from gcensor_core.methods.links import batch_of, draw_pairs, reconstruction_loss
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.linear import Projection


class GmiConfig(ProbeConfig):
    name: Literal["gmi"] = "gmi"
    negatives: int = Field(5, ge=1, le=64)
    """The neighbours, and the random nodes, that are drawn for each node."""
    topology_weight: float = Field(1.0, ge=0)
    """Of predicting the edges, beside the features."""


class Gmi(Method):
    Config = GmiConfig
    config: GmiConfig

    def __init__(self, config: GmiConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.bilinear = Projection(sizes.features, encoder.hidden)

    def step(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
        graph, count = loader.graph, self.config.negatives
        batch, (own, *pairs) = batch_of(loader, rng, egos, *draw_pairs(graph, egos, rng))
        hidden = self.encoder.embed(batch)[0]
        near = draw_neighbours(graph, egos, count, rng)
        others = np.hstack([near, rng.integers(graph.num_nodes, size=near.shape)])
        scores = self._scores(loader, hidden.index_select(0, own), others)
        terms = {
            "features": (F.softplus(-scores[:, :count]) + F.softplus(scores[:, count:])).mean(),
            "topology": reconstruction_loss(hidden, *pairs),
        }
        return Loss(terms["features"] + self.config.topology_weight * terms["topology"], terms)

    def _scores(self, loader: Loader, hidden: Tensor, others: np.ndarray) -> Tensor:
        """[egos, others] between each ego's embedding and the features of its `others`."""
        nodes, place = np.unique(others.ravel(), return_inverse=True)
        z = self.bilinear(gather_rows(loader.graph.x, nodes, loader.device, loader.dtype))[0]
        z = z.index_select(0, torch.from_numpy(place).to(z.device)).unflatten(0, others.shape)
        return (z * hidden[:, None]).sum(2)
