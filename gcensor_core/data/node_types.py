"""The types of a graph's nodes, where they came as one table or one matrix for each type."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import NO_PART

TYPE_COLUMN = "node_type"  # the feature that gives the type, where several came as tables


class NodeType(NamedTuple):
    """The nodes of one type have consecutive rows, and the types follow each other in order."""

    name: str
    nodes: int
    features: int | None = None  # the columns of `x` that are its own; None if it has a table


def id_prefix(name: str) -> str:
    """User 3 has the id `user:3`."""
    return f"{name}:"


def spans(types: Sequence[NodeType]) -> Iterator[tuple[NodeType, slice]]:
    """Each type with its rows."""
    start = 0
    for kind in types:
        yield kind, slice(start, start + kind.nodes)
        start += kind.nodes


def labelled_types(types: Sequence[NodeType], y: np.ndarray) -> tuple[str, ...]:
    """The names of those of which any node has a label."""
    return tuple(kind.name for kind, rows in spans(types) if (y[rows] != UNLABELLED).any())


def joined_splits(
    types: Sequence[NodeType], splits: Sequence[np.ndarray | None], field: str
) -> np.ndarray | None:
    """[splits, nodes] from those of each type. A type with one split has it in all."""
    stated = [None if split is None else np.atleast_2d(split) for split in splits]
    counts = {len(split) for split in stated if split is not None}
    if not counts:
        return None
    if len(counts - {1}) > 1:
        cause = f"The types of node have {' and '.join(map(str, sorted(counts)))} splits."
        raise InputError(field, f"{cause} Give each as many, or one for all.")
    blocks = [
        np.broadcast_to(NO_PART if split is None else split, (max(counts), kind.nodes))
        for kind, split in zip(types, stated, strict=True)
    ]
    return np.hstack(blocks)


def joined_times(counts: Sequence[int], times: Sequence[np.ndarray | None]) -> np.ndarray | None:
    """Those of each type of node or edge in turn, with NaN for a type that has none."""
    if all(time is None for time in times):
        return None
    pairs = zip(counts, times, strict=True)
    return np.concatenate([np.full(count, np.nan) if t is None else t for count, t in pairs])
