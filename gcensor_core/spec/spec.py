"""The spec: everything that a job or a fit is told."""

import re
from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PositiveFloat,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import SplitConfig
from gcensor_core.evaluation.metrics import EpochMetric
from gcensor_core.methods import METHODS
from gcensor_core.methods.base import MethodConfig
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.spec.decision import Decision
from gcensor_core.spec.overrides import set_value
from gcensor_core.spec.resources import Resources
from gcensor_core.spec.search import SearchConfig

DEFAULT_METHOD = "gcensor"
MAX_EPOCHS = 100_000
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
NAME_RULE = "Use up to 64 letters, digits, _, - and dots, led by a letter or digit."


class InputsConfig(Config):
    """What a model reads besides the nodes' features. The papers' models read none of it."""

    edges: bool = True
    """Each node's counts of edges, and the edges' directions, types, repeats, times and columns."""
    labels: bool = True
    """The training labels of other nodes. A node never sees its own."""
    scale: bool = True
    """Rescale those columns of a feature matrix whose units are very large or very small.
    Also learn from unlabelled nodes the columns that do not vary among the training nodes."""


class TrainConfig(Config):
    epochs: int = Field(100, ge=1, le=MAX_EPOCHS)
    """An epoch visits every training node once; under `linear_probe`, every node."""
    patience: int | None = Field(20, ge=1)
    """Stop after this many epochs without a better validation score; null runs them all."""
    min_epochs: int = Field(1, ge=1)
    """No earlier epoch is kept. A scorer can need longer than its encoder."""
    monitor: EpochMetric = "accuracy"
    """The validation metric that picks the epoch to keep. By default the search's metric, or else
    accuracy, or `pr_auc` where a class is rare."""
    class_weights: Literal["balanced"] | dict[str, PositiveFloat] | None = None
    """`balanced` gives every class the same total weight. Or name classes; the others weigh 1."""
    batch_size: int = Field(64, ge=1)
    fanout: int | None = Field(64, ge=1, lt=2**31)
    """The most neighbours that a node keeps; null keeps them all."""
    step_fanout: int | None = Field(None, ge=1, lt=2**31)
    """A lower `fanout` for training steps, which each draw a new sample; null for the same."""
    lr: float = Field(0.003, gt=0)
    """AdamW's learning rate."""
    weight_decay: float = Field(0.01, ge=0)
    average: bool = False
    """Validate and keep a running average of the weights, in place of the latest step's."""
    mixed_precision: bool = False
    """Multiply dense features in bfloat16 during training steps."""
    probe_every: int = Field(50, ge=1)
    """Under `linear_probe`, the epochs between probes for the curves. The last epoch is kept."""

    @field_validator("class_weights", mode="wrap")
    @classmethod
    def _check_weights(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:  # YAML reads the class in {1: 5} as a number
            return validate({str(k): v for k, v in value.items()} if type(value) is dict else value)
        except ValidationError:
            cure = "Give 'balanced', or weights above 0 by class, as in {fraud: 10}."
            raise InputError("", cure) from None


def _method_config(value: Any) -> MethodConfig:
    if isinstance(value, MethodConfig):
        return value
    if not isinstance(value, dict):
        raise InputError("", f"Give an object, such as {{name: {DEFAULT_METHOD}}}.")
    return METHODS.require(value.get("name", DEFAULT_METHOD)).Config.model_validate(value)


def _kept_by(name: object, settings: dict[str, Any]) -> dict[str, Any]:
    try:
        config = METHODS.require(name).Config
    except InputError:  # which validation raises again, under the right field
        return settings
    known = set(config.model_fields) - ({"protocol"} if len(config.protocols) < 2 else set())
    return {key: value for key, value in settings.items() if key in known}


_ANY_METHOD = reduce(or_, (method.Config for method in METHODS.built_in.values()))
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Spec(Config):
    """An experiment. It names things, and never holds a path, a URL or code."""

    dataset: str = Field(min_length=1, max_length=200)
    """A built-in dataset, or an uploaded one as `name` or `name/version`."""
    name: str | None = Field(None, json_schema_extra={"pattern": NAME_PATTERN})
    """The MLflow experiment and the registered model. By default, the dataset's name."""
    split: SplitConfig | None = None
    """By default the dataset's own split, or a random one where it has none."""
    method: Annotated[
        SerializeAsAny[MethodConfig],
        BeforeValidator(_method_config, json_schema_input_type=_ANY_METHOD),
    ] = _method_config({})
    inputs: InputsConfig = Field(InputsConfig(), validate_default=True)
    encoder: EncoderConfig = Field(EncoderConfig(), validate_default=True)
    train: TrainConfig = Field(TrainConfig(), validate_default=True)
    decision: Decision | None = None
    """The operating point: when a node is labelled with one class. It is set after the fit."""
    grid: dict[str, Annotated[tuple[JsonValue, ...], Field(min_length=1)]] = {}
    """Dotted settings and their values. Each combination is one result cell."""
    search: SearchConfig | None = None
    """Run in every cell, on validation nodes only."""
    seeds: tuple[Seed, ...] = Field((0,), min_length=1, max_length=100)
    """Each cell's winning settings are trained once for each seed."""
    resources: Resources = Resources()

    @field_validator("inputs", "encoder", "train", mode="wrap")
    @classmethod
    def _under_the_method(
        cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        """A method's own defaults count as not stated, so they do not follow it through a grid."""
        if "method" not in info.data:  # it has failed, and says why
            return validate(value)
        stated = value.model_dump(exclude_unset=True) if isinstance(value, Config) else value
        if not isinstance(stated, dict):
            return validate(value)
        section = validate(info.data["method"].defaults(info.field_name) | stated)
        return section.model_construct(set(stated), **dict(section))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name is not None and not re.fullmatch(NAME_PATTERN, self.name):
            raise InputError("name", NAME_RULE)
        if len(set(self.seeds)) < len(self.seeds):
            raise InputError("seeds", "A repeated seed repeats its result. List each once.")
        if self.inputs.labels and self.method.probing:
            raise InputError("inputs.labels", "A linear probe trains without labels. Set it false.")
        if self.train.average and self.method.probing:
            raise InputError("train.average", "A linear probe keeps its last epoch. Set it false.")
        if self.resources.workers > 1 and not self.method.dense_gradients:
            raise InputError("resources.workers", f"{self.method.name} needs 1. Set it to that.")
        return self

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A validated copy with some dotted settings changed.

        A new `method.name` keeps those of the stated method settings that the new method has.
        """
        data = self.model_dump(mode="json", exclude_unset=True)
        if "method.name" in values:
            data["method"] = _kept_by(values["method.name"], data.get("method", {}))
        for key in sorted(values, key=lambda key: key.count(".")):  # whole sections first
            set_value(data, key, values[key])
        return self.parse(data)
