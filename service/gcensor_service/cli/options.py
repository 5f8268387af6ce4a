"""Arguments that several commands take."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from gcensor_core.errors import InputError
from gcensor_core.overrides import set_value

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC.yaml", exists=True, dir_okay=False)]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in train.lr=0.01."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Url = Annotated[str | None, typer.Option(help="The API. By default GCENSOR_URL, or this machine.")]


def read_spec(path: Path, sets: list[str] | None) -> dict[str, Any]:
    """A spec file under its `--set` changes, as plain data that is not yet validated."""
    data = _parse(path.read_bytes(), str(path))
    if not isinstance(data, dict):
        raise InputError(str(path), "A spec is a mapping, with at least `dataset: <name>`.")
    for change in sets or ():
        key, equals, text = change.partition("=")
        if not (key and equals):
            raise InputError("--set", f"{change!r} is not KEY=VALUE, such as train.lr=0.01.")
        set_value(data, key, _parse(text, f"--set {key}"))
    return data


def _parse(text: str | bytes, source: str) -> Any:
    try:
        # Through JSON, as the API would see it: a YAML date, for one, becomes text.
        return json.loads(json.dumps(yaml.safe_load(text), default=str, allow_nan=False))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(source, f"This is not YAML that a spec can hold: {error}") from None
