"""The base of every section of a spec."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from gcensor_core.base.errors import InputError, input_errors, suggest

MAX_NESTING = 32  # levels of lists and objects, in any text that settings are read from


class Config(BaseModel):
    """Frozen settings that refuse unknown fields and numbers that are not finite."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Like `model_validate`, but the first fault is raised as an `InputError`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise input_errors(error.errors())[0] from None

    @model_validator(mode="before")
    @classmethod
    def _check_shape_and_fields(cls, data: Any) -> Any:
        if not isinstance(data, Mapping | cls):
            raise InputError("", cls._cure_shape(data))
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise InputError(str(key), f"Unknown field. {cls._cure(str(key))}")
        return data

    @classmethod
    def _cure_shape(cls, given: object) -> str:
        """For a single value or a list that stands where these settings belong."""
        fields = cls.model_fields
        if isinstance(given, str) and given.isidentifier():  # as in `encoder: gat`
            homes = [name for name, field in fields.items() if given in get_args(field.annotation)]
            if home := next((name for name in [*homes, "name", "kind"] if name in fields), None):
                return f"This is a section of settings. Did you mean `{{{home}: {given}}}`?"
        return (
            "This is a section of settings, so write it as `{setting: value}`. "
            f"Its settings are: {', '.join(fields)}."
        )

    @classmethod
    def _cure(cls, key: str) -> str:
        """For an unknown key, which may be misspelt or belong inside a section."""
        homes = [
            f"`{name}: {{{inner}: ...}}`"
            for name, field in cls.model_fields.items()
            for kind in (field.annotation, *get_args(field.annotation))
            for inner in getattr(kind, "model_fields", ())
            if key in (inner, f"{name}.{inner}")
        ]
        if homes and not get_close_matches(key, cls.model_fields, cutoff=0.85):
            return f"Did you mean {' or '.join(homes)}?"
        return suggest(key, cls.model_fields)


def flatten(settings: dict[str, Any]) -> dict[str, Any]:
    """Nested settings under dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": item for inner, item in flatten(value).items()}
        else:
            flat[key] = value
    return flat
