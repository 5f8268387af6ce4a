"""The base of every section of a spec."""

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
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise InputError(str(key), f"Unknown field. {cls._cure(str(key))}")
        return data

    @classmethod
    def _cure(cls, key: str) -> str:
        """A key may be spelt well, but stand outside its section."""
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
