"""The default method. Its `scorer` setting picks one of four ways to give edges a probability."""

from gcensor_core.methods.base import Method, MethodConfig
from gcensor_core.methods.gcensor.agreement import AgreementScoring
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.methods.gcensor.effect import EffectScoring
from gcensor_core.methods.gcensor.gate import GateScoring
from gcensor_core.methods.gcensor.learned import LearnedScoring
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig

SCORERS: dict[str, type[Method]] = {
    "effect": EffectScoring,
    "gate": GateScoring,
    "agreement": AgreementScoring,
    "learned": LearnedScoring,
}


class Gcensor(Method):
    Config = GcensorConfig

    @classmethod
    def build(cls, config: MethodConfig, encoder: EncoderConfig, sizes: Sizes) -> Method:
        assert isinstance(config, GcensorConfig)
        return SCORERS[config.scorer](config, encoder, sizes)
