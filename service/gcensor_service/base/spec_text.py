"""A spec as YAML: its data, and the line that each of its fields is on."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from gcensor_core.base.errors import InputError
from gcensor_service.base.nesting import TOO_DEEP, check_json, check_yaml

LONGEST_FIELD = 200  # or one long key would be copied for each value under it


class YamlError(InputError):
    """Text that is not YAML."""

    line: int | None = None


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        check_yaml(text, source)
        # Through JSON, as the API would see it: a YAML date, for one, becomes text.
        as_json = json.dumps(yaml.safe_load(text), default=str, allow_nan=False)
        check_json(as_json, source)  # aliases nest too
        return json.loads(as_json)
    except InputError:
        raise
    except RecursionError:
        raise InputError(source, TOO_DEEP) from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        fault = YamlError(source, f"This is not YAML that a spec can hold: {error}")
        if mark := getattr(error, "problem_mark", None):
            fault.line = mark.line + 1
        raise fault from None


def lines_by_field(text: str | bytes) -> dict[str, int]:
    """By dotted path, and from 1. The text must have passed `parse_yaml`."""
    return dict(_lines(yaml.compose(text, yaml.SafeLoader), ""))


def line_of(fault: InputError, lines: Mapping[str, int]) -> int | None:
    """Of its field or, where the text does not state that, of the nearest section around it."""
    if isinstance(fault, YamlError):
        return fault.line
    field = fault.field[: 2 * LONGEST_FIELD]
    while field and field not in lines:
        field = field.rpartition(".")[0]
    return lines.get(field)


def _lines(node: yaml.Node | None, prefix: str) -> Iterator[tuple[str, int]]:
    inner: list[tuple[object, yaml.Node, yaml.Node]] = []
    if isinstance(node, yaml.MappingNode):
        inner = [(key.value, key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        inner = [(index, item, item) for index, item in enumerate(node.value)]
    for name, start, value in inner:
        if len(prefix) < LONGEST_FIELD:
            yield f"{prefix}{name}", start.start_mark.line + 1
            yield from _lines(value, f"{prefix}{name}.")
