"""DGI: Veličković et al. 2019, Deep Graph Infomax, with PyG's discriminator and loss.

A bilinear score tells nodes from those of a graph with shuffled features, given the mean node.
Where the graph exceeds a batch, the mean and the shuffle are the batch's.
"""

from typing import Any, Literal

from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.base import Loss, Method, ProbeConfig
from gcensor_core.nn.augment import shuffle_features
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.pyg import pyg_nn


class DgiConfig(ProbeConfig):
    probe_defaults = {"encoder": {"layers": 1, "hidden": 512}}

    name: Literal["dgi"] = "dgi"


def make_infomax(width: int) -> Any:
    return pyg_nn().DeepGraphInfomax(width, nn.Identity(), _summary, corruption=None)


def _summary(nodes: Tensor) -> Tensor:
    return nodes.mean(0).sigmoid()


class Dgi(Method):
    Config = DgiConfig

    def __init__(self, config: DgiConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.infomax = make_infomax(encoder.hidden)

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        real, fake = (
            self.encoder.embed(b)[0] for b in (batch, shuffle_features(batch, self.graph))
        )
        return Loss(self.infomax.loss(real, fake, self.infomax.summary(real)))
