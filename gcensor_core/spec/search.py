"""The `search` section of a spec."""

import json
from collections.abc import Callable, Sequence, Sized
from typing import Any, Self, TypeVar

from pydantic import Field, JsonValue, field_validator, model_validator

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.evaluation.metrics import (
    AFTER_THE_FIT,
    LOWER_IS_BETTER,
    MetricName,
    Metrics,
    merit,
)
from gcensor_core.methods import METHODS

Candidate = TypeVar("Candidate")


class Distribution(Config):
    """Where one setting is drawn from. Give exactly one field; both bounds are included."""

    uniform: tuple[float, float] | None = None
    loguniform: tuple[float, float] | None = None
    randint: tuple[int, int] | None = None
    choice: tuple[JsonValue, ...] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_dump(exclude_none=True)
        if len(given) != 1:
            raise InputError("", f"Give exactly one of {', '.join(Distribution.model_fields)}.")
        [(kind, values)] = given.items()
        if kind != "choice" and values[0] >= values[1]:
            raise InputError(kind, "Give [low, high], with low less than high.")
        if kind == "loguniform" and values[0] <= 0:
            raise InputError(kind, "Both bounds must be above 0. Use `uniform` to include 0.")
        return self

    @field_validator("uniform", "loguniform", "randint", mode="before")
    @classmethod
    def _check_bounds(cls, bounds: Any) -> Any:
        if bounds is not None and not (isinstance(bounds, Sized) and len(bounds) == 2):
            raise InputError("", "Give two bounds, as [low, high]. Other lists belong in `choice`.")
        return bounds

    @classmethod
    def _cure(cls, key: str) -> str:
        return f"{super()._cure(key)} A setting's name has dots, as in `train.lr: {{choice: [1]}}`."

    @classmethod
    def _cure_shape(cls, given: object) -> str:
        values = json.dumps(given if isinstance(given, list | tuple) else [given], default=str)
        return (
            f"Say how to draw it: `{{choice: {values if len(values) < 80 else '[...]'}}}` picks "
            "one of these values, and `{uniform: [low, high]}`, `loguniform` or `randint` draws "
            "from a range."
        )

    def probes(self) -> tuple[Any, ...]:
        """Values that a setting must accept if it is to accept every draw."""
        if bounds := self.uniform or self.loguniform:
            low, high = bounds
            return low, high, low + (high - low) * 0.5**0.5  # not whole, to catch integer settings
        return self.randint or self.choice or ()


Space = dict[str, Distribution]

DEFAULT_SPACE: Space = {
    "train.lr": Distribution(loguniform=(0.001, 0.02)),
    "encoder.dropout": Distribution(uniform=(0.1, 0.7)),
}


class SearchConfig(Config):
    trials: int = Field(20, ge=1, le=10_000)
    """In each cell."""
    metric: MetricName = "accuracy"
    """What picks the winner, on validation nodes. By default `train.monitor`."""
    like_accuracy: float | None = Field(0.02, ge=0, le=1)
    """A collapsed scorer loses to a sound one within this on accuracy and on the metric."""
    min_epochs: int = Field(5, ge=1)
    """No trial is pruned before this many epochs."""
    space: Space = {}
    """Dotted settings and their distributions. By default `train.lr` and `encoder.dropout`."""
    space_by_method: dict[str, Space] = {}
    """Additions to `space` for the cells of one method."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.space_by_method:
            if name not in METHODS:
                message = f"There is no such method. {suggest(name, METHODS)}"
                raise InputError(f"space_by_method.{name}", message)
        return self

    def choose(
        self, candidates: Sequence[Candidate], metrics_of: Callable[[Candidate], Metrics]
    ) -> Candidate:
        """The best by `metric`; if that one collapsed, the best sound one of like accuracy."""
        ranked = sorted(candidates, key=lambda c: merit(metrics_of(c), self.metric), reverse=True)
        best = metrics_of(ranked[0])
        if self.like_accuracy is not None and best.get("collapsed"):
            # Accuracy alone would let in a model that misses a rare class.
            rates = {"accuracy", self.metric} - {*LOWER_IS_BETTER, *AFTER_THE_FIT}
            for candidate in ranked:
                other = metrics_of(candidate)
                behind = max(best.get(name, 0) - other.get(name, 0) for name in rates)
                if other.get("collapsed") == 0 and behind <= self.like_accuracy + 1e-9:
                    return candidate
        return ranked[0]
