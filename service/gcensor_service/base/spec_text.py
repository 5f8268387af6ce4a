"""A spec as YAML: its data, and the line that each of its fields is on."""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import yaml

from gcensor_core.base.errors import InputError
from gcensor_service.base.nesting import TOO_DEEP, check_json, check_yaml
from gcensor_service.base.repeats import LONGEST_FIELD, TextError, check_yaml_keys

NO_COLON = "Line {line} seems to lack a colon. Write each setting as `name: value`, with a space."


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        check_yaml(text, source)
        loader, data = yaml.SafeLoader(text), None
        if root := loader.get_single_node():
            check_yaml_keys(root)
            data = loader.construct_document(root)
        # Through JSON, as the API would see it: a YAML date, for one, becomes text.
        as_json = json.dumps(data, default=str, allow_nan=False)
        check_json(as_json, source)  # aliases nest too
        return json.loads(as_json)
    except InputError:
        raise
    except RecursionError:
        raise InputError(source, TOO_DEEP) from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        fault = TextError(source, f"This is not YAML that a spec can hold: {error}")
        if isinstance(error, yaml.MarkedYAMLError):
            if line := _line_without_colon(error, text):
                fault = TextError(source, f"This is not YAML. {NO_COLON.format(line=line)}")
            fault.line = line or _line_to_correct(error)
        raise fault from None


def _line_without_colon(error: yaml.MarkedYAMLError, text: str | bytes) -> int | None:
    """YAML reads such a line as the start of a long text, and so fails only on a later line."""
    if error.context == "while scanning a simple key" and error.context_mark:
        return error.context_mark.line + 1
    if error.problem == "mapping values are not allowed here":
        tokens = deque[Any](maxlen=2)
        with suppress(yaml.YAMLError):
            tokens.extend(yaml.scan(text, yaml.SafeLoader))
        before, last = tokens[0], tokens[-1]
        line = last.start_mark.line
        starts_line = isinstance(before, yaml.StreamStartToken) or before.end_mark.line < line
        if isinstance(last, yaml.ScalarToken) and starts_line and last.end_mark.line > line:
            return line + 1
    return None


def _line_to_correct(error: yaml.MarkedYAMLError) -> int | None:
    """For a bracket or a quote that is never closed, the line that opens it."""
    unclosed = str(error.problem).startswith(("expected ',' or", "found unexpected end of stream"))
    mark = error.context_mark if unclosed else error.problem_mark
    return None if mark is None else mark.line + 1


def lines_by_field(text: str | bytes) -> dict[str, int]:
    """The line of each dotted path, counted from 1. The text must have passed `parse_yaml`."""
    return dict(_lines(yaml.compose(text, yaml.SafeLoader), ""))


def line_of(fault: InputError, lines: Mapping[str, int]) -> int | None:
    """The line of the fault's field or, if the text lacks that, of the section around it."""
    if isinstance(fault, TextError):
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
