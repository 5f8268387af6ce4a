"""The probe on a node's own features. Nothing else is trained, so `encoder` plays no part."""

from typing import Literal

from gcensor_core.methods.base import Method, ProbeConfig
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.stored import Stored


class RawFeaturesConfig(ProbeConfig):
    dense_gradients = False

    name: Literal["raw_features"] = "raw_features"


class RawFeatures(Method):
    Config = RawFeaturesConfig
    uses_edges = False

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Stored:
        return Stored(None, sizes.features, sizes.classes)
