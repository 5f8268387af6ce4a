"""A multilayer perceptron on each node's own features: what can be had without the graph.

It takes the encoder's width, depth, dropout, norm and residuals, and ignores the encoder's name.
"""

from typing import Literal

from gcensor_core.methods.base import MethodConfig
from gcensor_core.methods.supervised import Supervised
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig


class MlpConfig(MethodConfig):
    name: Literal["mlp"] = "mlp"


class Mlp(Supervised):
    Config = MlpConfig
    uses_edges = False

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Encoder:
        # Without edges, a GCN layer is exactly a linear layer.
        plain = config.model_copy(update={"name": "gcn", "options": {}})
        return Encoder(plain, sizes)
