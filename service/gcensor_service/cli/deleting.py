"""What the `--delete` option of a command does."""

import sys
from collections.abc import Callable
from typing import Annotated, Literal

import typer

from gcensor_core.answers.pictures.text import showable
from gcensor_core.base.errors import InputError
from gcensor_service.cli import display

Yes = Annotated[bool, typer.Option("--yes", help="Delete without asking in a terminal.")]


def delete_named(
    kind: Literal["dataset", "job", "model"],
    name: str | None,
    delete: Callable[[str], object],
    yes: bool,
    as_json: bool,
) -> None:
    """Only a person is asked first. For a script, its --delete has said it."""
    if name is None:
        raise InputError("--delete", f"Name the {kind} to delete.")
    if kind == "job":
        shown, lost = f"job {name}", f"job {name} with its results, files and MLflow runs"
    else:
        shown, lost = name, name if "/" in name else f"every version of {name}"
    if not yes and sys.stdin.isatty():
        typer.confirm(showable(f"Delete {lost} for good?"), abort=True, err=True)
    delete(name)
    display.report(as_json, {"deleted": name}, f"Deleted {shown}.")
