"""A new node's type, which is the start of its id, as in `user:new`."""

from collections.abc import Sequence
from typing import Any

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.schema import fold
from gcensor_core.data.node_types import TYPE_COLUMN, NodeType, id_prefix


def type_place(node: str, types: Sequence[NodeType]) -> int:
    places = [place for place, kind in enumerate(types) if node.startswith(id_prefix(kind.name))]
    if not places:
        raise InputError(
            "new_nodes",
            f"Start the id {node!r} with its type, as in {id_prefix(types[0].name) + node!r}. "
            f"The types are: {', '.join(kind.name for kind in types)}.",
        )
    return max(places, key=lambda place: len(types[place].name))


def with_type(node: str, features: dict[str, Any], types: Sequence[NodeType]) -> dict[str, Any]:
    """For a graph that was read from a table for each type."""
    name = types[type_place(node, types)].name
    given = [column for column in features if fold(column) == TYPE_COLUMN]
    if any(fold(str(features[column])) != fold(name) for column in given):
        cause = f"The id {node!r} gives the type {name!r}, and {TYPE_COLUMN} another."
        raise InputError("new_nodes", f"{cause} Leave {TYPE_COLUMN} out.")
    return features if given else features | {TYPE_COLUMN: name}
