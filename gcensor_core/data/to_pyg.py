"""A graph as PyG's `Data` or `HeteroData`, from which `from_pyg` gives it back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data, HeteroData

from gcensor_core.data.edge_arrays import column_arrays, type_arrays
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.from_pyg import BETWEEN
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.node_types import NodeType, id_prefix, spans
from gcensor_core.data.parts import NO_PART, masks_from_splits


class Nodes(NamedTuple):
    x: np.ndarray | sp.csr_array
    y: np.ndarray
    ids: Sequence[str] | None
    splits: np.ndarray
    time: np.ndarray | None
    types: Sequence[NodeType]


def make_data(
    nodes: Nodes, edges: EdgeTable, classes: Sequence[str], causal_edges: np.ndarray | None
) -> Data | HeteroData:
    whole = {"class_names": list(classes), "directed": edges.directed or None}
    if not nodes.types:
        about = {"causal_edge_index": causal_edges, **type_arrays(edges)}
        return Data(**_tensors(_nodes(nodes, slice(None), "") | _edges(edges) | about | whole))

    data, column = HeteroData(**_tensors(whole)), 0
    for kind, rows in spans(nodes.types):
        # Features that came from tables belong to no one type, so each gets them all.
        own = nodes.x if kind.features is None else nodes.x[:, column : column + kind.features]
        data[kind.name].update(_tensors(_nodes(nodes._replace(x=own), rows, id_prefix(kind.name))))
        column += kind.features or 0
    first = np.array([rows.start for _, rows in spans(nodes.types)])
    sides = np.searchsorted(first, edges.ends, "right") - 1
    codes = np.zeros(len(edges), np.int64) if edges.type is None else edges.type.astype(np.int64)
    keys = (codes * len(first) + sides[0]) * len(first) + sides[1]
    order = keys.argsort(stable=True)
    for chosen in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        part, side = edges.take(chosen), sides[:, chosen[0]]
        source, target = (nodes.types[place].name for place in side)
        name = edges.types[codes[chosen[0]]] if edges.types else "to"
        if name.startswith(source + BETWEEN) and name.endswith(BETWEEN + target):
            name = name.removeprefix(source + BETWEEN).removesuffix(BETWEEN + target)
        part = replace(part, ends=part.ends - first[side, None])
        data[source, name, target].update(_tensors(_edges(part)))
    return data


def _nodes(nodes: Nodes, rows: slice, prefix: str) -> dict[str, Any]:
    x: Any = nodes.x[rows]
    y, splits = nodes.y[rows], nodes.splits[:, rows]
    return {
        "x": (x.toarray() if sp.issparse(x) else x) if x.shape[1] else None,
        "num_nodes": None if x.shape[1] else len(y),
        "y": y if (y != UNLABELLED).any() else None,
        "time": None if nodes.time is None else _unless_blank(nodes.time[rows]),
        "node_ids": nodes.ids and [node.removeprefix(prefix) for node in nodes.ids[rows]],
        **(masks_from_splits(splits) if (splits != NO_PART).any() else {}),
    }


def _edges(edges: EdgeTable) -> dict[str, Any]:
    return {
        "edge_index": edges.ends.astype(np.int64),
        "edge_time": None if edges.time is None else _unless_blank(edges.time),
        **column_arrays(edges.columns),
    }


def _unless_blank(time: np.ndarray) -> np.ndarray | None:
    return None if np.isnan(time).all() else time


def _tensors(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: torch.tensor(value) if isinstance(value, np.ndarray) else value
        for name, value in values.items()
        if value is not None
    }
