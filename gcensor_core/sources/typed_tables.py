"""Naming the tables of a graph that has one for each type of node or edge.

A table goes by a *field*, in a form and in an error: `nodes`, or with a type `nodes.user`.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from gcensor_core.base.errors import InputError

Source = TypeVar("Source")
ROLES = ("nodes", "edges", "graph")
MOST_TABLES = 64  # of nodes, and of edges
_NAME = r"\w[\w -]{0,63}(?<! )"
_TYPES = {"nodes": _NAME, "edges": f"{_NAME}|{_NAME}:{_NAME}:{_NAME}"}


def by_field(**given: "Source | Mapping[Any, Source] | None") -> dict[str, Source]:
    """From each role's one source, or its mapping from types to sources."""
    sources: dict[str, Any] = {}
    for role, source in given.items():
        if not isinstance(source, Mapping):
            sources |= {} if source is None else {role: source}
            continue
        if len(source) > MOST_TABLES:
            cure = "Put several types in one table, with a column called type."
            raise InputError(role, f"There are more than {MOST_TABLES} tables. {cure}")
        for kind, table in source.items():
            name = ":".join(map(str, kind)) if isinstance(kind, tuple) else str(kind)
            _check_type(role, name)
            if f"{role}.{name}".casefold() in map(str.casefold, sources):
                raise InputError(role, f"Two tables have the type {name!r}. Rename one.")
            sources[f"{role}.{name}"] = table
    return sources


def by_role(sources: Mapping[str, Source]) -> dict[str, Any]:
    """The reverse of `by_field`."""
    given: dict[str, Any] = {role: sources[role] for role in ROLES if role in sources}
    for field, source in sources.items():
        role, dot, kind = field.partition(".")
        if dot and role in sources:
            cure = "Give each of several tables a type."
            raise InputError(role, f"One table has no type, and another has {kind!r}. {cure}")
        if dot:
            given.setdefault(role, {})[kind] = source
    return given


def _check_type(role: str, name: str) -> None:
    if role not in _TYPES:
        raise InputError(role, "Give one graph file. Only tables can be given for each type.")
    if not re.fullmatch(_TYPES[role], name):
        joins = " Edges may also say what they join, as in user:rates:item." * (role == "edges")
        raise InputError(
            role,
            f"{name[:80]!r} cannot name a type. Use up to 64 letters, digits, spaces, hyphens and "
            f"underscores.{joins}",
        )
