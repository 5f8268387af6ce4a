"""GML. NetworkX refuses repeated edges and accents, and reads the id 007 as 7."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.sources.reading.document import Document
from gcensor_core.sources.reading.source import Source

Pairs = list[tuple[str, Any]]  # a value is a text, or more pairs
_TOKEN = re.compile(r'"[^"]*+"|#.*+|[\[\]]|[^\s\[\]]++')
_KEY = re.compile(r"[^\W\d][\w.-]*")
_BARE = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d+)?|inf|nan)|true|false", re.I)
_ENTITY = re.compile(r"&#?\w+;")


def read_gml(source: Source, data: bytes) -> Document:
    document = Document(source)
    for name, value in _entries(source, data.decode()):
        if name in ("node", "edge") and isinstance(value, list):
            records = document.nodes if name == "node" else document.edges
            values = _attributes(source, value)
            records.add([values.pop(key, None) for key in records.keys], values)
        elif name == "directed":
            document.directed = value != "0"
    return document


def _entries(source: Source, text: str) -> Iterator[tuple[str, Any]]:
    """What stands directly inside `graph [ ]`."""
    opened: list[tuple[str, Pairs]] = []
    key, graphs = None, 0

    def fault(found: re.Match[str], message: str) -> InputError:
        line = text.count("\n", 0, found.start()) + 1
        return source.error(f"Line {line} of {source.name} is not valid GML: {message}")

    for found in _TOKEN.finditer(text):
        token = found[0]
        if token[0] == "#":
            continue
        if key is None and token == "]" and opened:
            entry: tuple[str, Any] = opened.pop()
        elif key is None:
            if not _KEY.fullmatch(token):
                raise fault(found, f"{quoted(token)} is not a key. Check the quotes and brackets.")
            key = token
            continue
        elif token == "[":
            graphs += not opened and key.lower() == "graph"
            if graphs > 1:
                raise fault(found, "a second graph starts here. Save each in its own file.")
            opened.append((key, []))
            key = None
            continue
        elif len(token) > 1 and token[0] == token[-1] == '"':
            entry = key, _ENTITY.sub(lambda entity: html.unescape(entity[0]), token[1:-1])
        elif _BARE.fullmatch(token):
            entry = key, token
        else:
            raise fault(found, f"the value {quoted(token)} is not a number. Put it in quotes.")
        key = None
        if len(opened) == 1 and opened[0][0].lower() == "graph":
            yield entry[0].lower(), entry[1]
        elif opened:
            opened[-1][1].append(entry)
    if opened or key:
        raise source.error(f"{source.name} ends before its last bracket. It may be cut short.")


def _attributes(source: Source, pairs: Pairs) -> dict[str, str]:
    """A repeated key makes a list."""
    grouped: dict[str, list[str]] = {}
    for key, value in pairs:
        if isinstance(value, list):
            source.warn(f"The nested attribute {quoted(key)} of {source.name} was not used.")
        else:
            grouped.setdefault(key, []).append(value)
    return {
        key: values[0]
        if len(values) == 1
        else json.dumps([v for v in values if v != "_networkx_list_start"], ensure_ascii=False)
        for key, values in grouped.items()
    }
