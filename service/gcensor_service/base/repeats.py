"""Refuses a repeated key in JSON or YAML, of which a parser would silently keep the last."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

from gcensor_core.base.errors import InputError

LONGEST_FIELD = 200  # or one long key would be copied for each value under it
JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(\s*+:)?|[\[\]{},\n]', re.DOTALL)
YAML_TAG = "tag:yaml.org,2002:"


class TextError(InputError):
    """A fault in the text itself, which knows its line."""

    line: int | None = None


@dataclass
class _Container:
    """A JSON object or array that is being read."""

    place: str | int = 0  # the current key or index
    lines: dict[str, int] = field(default_factory=dict)  # of the keys so far


def check_json_keys(text: str) -> None:
    """Text that is not JSON passes: the parser has the better message."""
    opened, line = [_Container()], 1
    for token in JSON_TOKEN.finditer(text):
        inner = opened[-1]
        if token[2]:
            with suppress(json.JSONDecodeError):
                inner.place = key = json.loads(token[1])
                if key in inner.lines:
                    path = ".".join(str(container.place) for container in opened[1:])
                    raise _repeated(path, inner.lines[key], line)
                inner.lines[key] = line
        elif token[0] in ("{", "["):
            opened.append(_Container())
        elif token[0] in ("}", "]") and len(opened) > 1:
            opened.pop()
        elif token[0] == "," and isinstance(inner.place, int):
            inner.place += 1
        line += token[0].count("\n")


def check_yaml_keys(root: yaml.Node) -> None:
    """A key may still override one that it inherits through a merge (`<<`)."""
    pending, visited = [("", root)], set()
    while pending:
        prefix, node = pending.pop()
        if node in visited:  # through an alias
            continue
        visited.add(node)
        children = []
        if isinstance(node, yaml.SequenceNode):
            children = list(enumerate(node.value))
        elif isinstance(node, yaml.MappingNode):
            pairs = [(key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
            _check_mapping(prefix, [key for key, _ in pairs if key.tag != f"{YAML_TAG}merge"])
            children = [(key.value, value) for key, value in pairs]
        pending += [(f"{prefix}{name}."[:LONGEST_FIELD], child) for name, child in children[::-1]]


def _check_mapping(prefix: str, keys: list[yaml.ScalarNode]) -> None:
    constructor, lines = yaml.constructor.SafeConstructor(), dict[object, int]()
    for key in keys:
        value = key.value if key.tag == f"{YAML_TAG}value" else constructor.construct_object(key)
        # `1` is the same key as `01` to Python, and as `"1"` once the spec is JSON.
        forms = value, value if isinstance(value, str) else json.dumps(value, default=str)
        line = key.start_mark.line + 1
        for form in forms:
            if form in lines:
                raise _repeated(f"{prefix}{key.value}", lines[form], line)
        lines |= dict.fromkeys(forms, line)


def _repeated(path: str, first: int, second: int) -> TextError:
    where = f"line {first}" if first == second else f"line {first} and on line {second}"
    fault = TextError(
        path[:LONGEST_FIELD],
        f"This key is given twice, on {where}. Give it once, with all its settings together.",
    )
    fault.line = second
    return fault
