"""The encoder trained on its labels alone: the G-CENSOR paper's BASE (eq. 1)."""

from typing import ClassVar, Literal

from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.base import Loss, Method, MethodConfig


class SupervisedConfig(MethodConfig):
    name: Literal["supervised"] = "supervised"


class Supervised(Method):
    Config: ClassVar[type[MethodConfig]] = SupervisedConfig

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        prediction = self.risk(self.encoder(batch)[0], y)
        return Loss(prediction, {"prediction": prediction})
