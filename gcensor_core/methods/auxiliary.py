"""What the contrastive rivals share: a loss without labels, alone or beside the supervised one."""

from typing import Annotated, Any

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from torch import Tensor, nn

from gcensor_core.base.errors import InputError
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.base import Loss, Method, MethodConfig


def _check_rates(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        cure = "Give a probability from 0 to below 1, or one for each view, as in [0.2, 0.4]."
        raise InputError("", cure) from None


Rate = Annotated[float, Field(ge=0, lt=1)]
Rates = Annotated[Rate | tuple[Rate, Rate], WrapValidator(_check_rates)]


class AuxiliaryConfig(MethodConfig):
    weight: float = Field(0.3, ge=0)
    """Under `joint`, of the contrastive loss beside the supervised one."""


class TwoViewsConfig(AuxiliaryConfig):
    protocols = ("joint", "linear_probe")

    edge_drop: Rates = (0.2, 0.4)
    """The chance of removing an edge: in both views, or in each."""
    feature_drop: Rates | None = None
    """Likewise of masking a feature. By default 0 under `joint`, and else 0.1 and 0.2."""

    @property
    def views(self) -> list[tuple[float, float]]:
        """The edge rate and the feature rate of each view."""
        usual = (0.1, 0.2) if self.probing else 0.0
        both = self.edge_drop, usual if self.feature_drop is None else self.feature_drop
        edges, features = (rates if isinstance(rates, tuple) else (rates, rates) for rates in both)
        return list(zip(edges, features, strict=True))


class Auxiliary(Method):
    """Under `joint` the batch is the supervised model's own, as in the G-CENSOR paper (E.3)."""

    config: AuxiliaryConfig

    def contrast(self, batch: EgoBatch) -> Tensor:
        raise NotImplementedError

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        contrast = self.contrast(batch)
        if self.config.probing:
            return Loss(contrast, {"contrast": contrast})
        prediction = self.risk(self.encoder(batch)[0], y)
        terms = {"prediction": prediction, "contrast": contrast}
        return Loss(prediction + self.config.weight * contrast, terms)


def projection_head(width: int, hidden: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(width, hidden), activation, nn.Linear(hidden, width))
