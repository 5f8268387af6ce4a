"""Arguments that several commands take."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from gcensor_core.base.config import MAX_NESTING
from gcensor_core.base.errors import InputError
from gcensor_core.spec.overrides import set_value
from gcensor_service.base.nesting import MAX_YAML_CHARACTERS, TOO_DEEP
from gcensor_service.base.spec_text import parse_yaml

SpecFile = Annotated[
    Path, typer.Argument(metavar="SPEC.yaml", exists=True, dir_okay=False, help="What to train.")
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in train.lr=0.01."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Url = Annotated[str | None, typer.Option(help="The API. By default GCENSOR_URL, or this machine.")]


def read_spec(path: Path, sets: list[str] | None) -> dict[str, Any]:
    """A spec file under its `--set` changes, as plain data that is not yet validated."""
    with path.open("rb") as file:
        data = parse_yaml(file.read(MAX_YAML_CHARACTERS + 1), str(path))
    if not isinstance(data, dict):
        raise InputError(str(path), "A spec is a mapping, with at least `dataset: <name>`.")
    changed: list[str] = []
    for change in sets or ():
        key, equals, text = change.partition("=")
        if not (key and equals):
            raise InputError("--set", f"{change!r} is not KEY=VALUE, such as train.lr=0.01.")
        if key.count(".") >= MAX_NESTING:
            raise InputError("--set", TOO_DEEP)
        if lost := next((old for old in changed if f"{old}.".startswith(f"{key}.")), None):
            fault = "is set twice. Keep one." if lost == key else f"would be lost. Set {key} first."
            raise InputError("--set", f"{lost} {fault}")
        changed.append(key)
        set_value(data, key, parse_yaml(text, f"--set {key}"))
    return data


def require_writable(path: Path, flag: str) -> None:
    """Before the work whose result it is to hold."""
    folder = next(filter(os.path.lexists, path.absolute().parents), path)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(flag, f"{folder} is not a folder that you can write to. Choose another.")
