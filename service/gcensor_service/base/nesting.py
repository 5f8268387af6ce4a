"""Refusing JSON and YAML that would exhaust a parser, before any of it is built."""

import re
from itertools import accumulate

import yaml

from gcensor_core.base.config import MAX_NESTING
from gcensor_core.base.errors import InputError

MAX_YAML_CHARACTERS = 2**20
TOO_DEEP = f"It is nested more than {MAX_NESTING} levels deep. Flatten it."
TOO_LONG = (
    f"With its aliases written out, it has over {MAX_YAML_CHARACTERS:,} characters. Shorten it."
)
# A string may lack its end, or each quote in an unfinished one would start another scan.
NOT_A_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)


def check_json(text: str, field: str) -> None:
    depths = accumulate(1 if mark in "[{" else -1 for mark in NOT_A_BRACKET.sub("", text))
    if any(depth > MAX_NESTING for depth in depths):
        raise InputError(field, TOO_DEEP)


def check_yaml(text: str | bytes, field: str) -> None:
    """An alias counts as all that it stands for."""
    if len(text) > MAX_YAML_CHARACTERS:
        raise InputError(field, TOO_LONG)
    size = 0
    sizes: dict[str | None, int] = {}  # by anchor
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) or 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        if len(opened) > MAX_NESTING:
            raise InputError(field, TOO_DEEP)
        if size > MAX_YAML_CHARACTERS:
            raise InputError(field, TOO_LONG)
