"""The goal that sets a model's operating point."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from gcensor_core.answers.decision import Goal
from gcensor_core.answers.results import NodeId
from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError, suggest

GOALS: tuple[Goal, ...] = ("precision", "recall", "share", "probability")
EXAMPLE = "{class: fraud, precision: 0.9}"


class Decision(Config):
    """When a node is labelled with `class`. Give exactly one of the four goals."""

    model_config = ConfigDict(serialize_by_alias=True)

    label: NodeId = Field(alias="class", min_length=1)
    """The class to flag, such as `fraud`."""
    precision: float | None = Field(None, gt=0, le=1)
    """Find as many as possible, while at least this share of the flagged nodes is of the class."""
    recall: float | None = Field(None, gt=0, le=1)
    """Flag as few as possible, while at least this share of the class is found."""
    share: float | None = Field(None, gt=0, lt=1)
    """Flag this share of all nodes, labelled or not: 0.02 is the top 2%."""
    probability: float | None = Field(None, gt=0, le=1)
    """Flag every node that has at least this probability of the class."""

    @model_validator(mode="before")
    @classmethod
    def _check_shape_and_fields(cls, data: Any) -> Any:
        """As in any section, except that `class` cannot be the name of a field in Python."""
        if not isinstance(data, Mapping | cls):
            raise InputError("", f"Give a class and a goal, as in {EXAMPLE}.")
        for key in data if isinstance(data, Mapping) else ():
            if key not in (known := ("class", *GOALS)):
                raise InputError(str(key), f"Unknown field. {suggest(key, known)}")
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, goal) is not None for goal in GOALS) != 1:
            raise InputError("", f"Give exactly one of {', '.join(GOALS)}, as in {EXAMPLE}.")
        return self

    @property
    def goal(self) -> tuple[Goal, float]:
        return next((goal, value) for goal in GOALS if (value := getattr(self, goal)) is not None)
