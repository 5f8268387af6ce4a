"""Errors meant for users: each message names the cause and the cure."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any


class GcensorError(Exception):
    """The base of every error that gcensor raises on purpose."""


class InputError(GcensorError, ValueError):
    """A value that the caller can correct. `field` is its dotted path."""

    def __init__(self, field: str, message: str) -> None:
        # Either may quote a request, and JSON can carry text that no encoding can.
        field, message = (s.encode(errors="backslashreplace").decode() for s in (field, message))
        super().__init__(field, message)
        self.field, self.message = field, message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class NotFoundError(InputError):
    """A node, model or job that does not exist."""


class FormatError(GcensorError):
    """Stored data that is damaged, or newer than this version."""


class DivergedError(GcensorError):
    """Training reached a loss that is not finite."""


class DeviceError(GcensorError):
    """A GPU was asked for, and torch cannot use one."""


def suggest(given: object, known: Iterable[str]) -> str:
    """A sentence that lists the choices, led by the closest one if it is close."""
    choices = list(known)
    word = str(given).lower()
    swapped = [choice for choice in choices if sorted(choice) == sorted(word) and word.isalpha()]
    close = difflib.get_close_matches(word, choices, n=1) or swapped  # difflib misses short ones
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}The choices are: {', '.join(choices)}."


def input_errors(details: Iterable[Mapping[str, Any]]) -> list[InputError]:
    """Pydantic's error details, each as a dotted field and a sentence."""
    errors = []
    for detail in details:
        path, message = [str(part) for part in detail["loc"]], _plain_message(detail)
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            path, message = [*path, cause.field], cause.message
        errors.append(InputError(".".join(filter(None, path)), message))
    return errors


def _plain_message(detail: Mapping[str, Any]) -> str:
    """Pydantic names Python's types, but users write lists and mappings in YAML or JSON."""
    kind, given, limits = detail["type"], detail.get("input"), detail.get("ctx", {})
    if kind == "tuple_type" and isinstance(given, Mapping) and "grid" in detail["loc"]:
        return "Name each setting with dots and list its values, as in `train.lr: [0.01, 0.1]`."
    if kind in ("list_type", "tuple_type"):
        example = f", such as [{given}]" if isinstance(given, str | int | float) else ""
        return f"Give a list in square brackets{example if len(example) < 80 else ''}."
    if kind == "dict_type":
        return "Give names with their values, written as `{name: value}`."
    if kind == "too_short":
        return f"It has too few items. Give at least {limits['min_length']:,}."
    if kind == "too_long":
        return f"It has too many items. Give at most {limits['max_length']:,}."
    return "This is required. Add it." if kind == "missing" else detail["msg"]
