"""A graph as PyG's `Data` or `HeteroData`, from which `from_pyg` gives it back."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data, HeteroData

from gcensor_core.data.edge_arrays import column_arrays, type_arrays
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.from_pyg import BETWEEN
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.node_types import id_prefix, spans
from gcensor_core.data.parts import NO_PART, masks_from_splits

if TYPE_CHECKING:
    from gcensor_core.data.graph import Graph


def make_data(graph: "Graph") -> Data | HeteroData:
    x: Any = graph.x
    if graph.table is not None and graph.table.num_columns:
        x = FeatureTransform.fit_default(graph).apply(graph)
    edges = _listed(graph)
    whole = {"class_names": list(graph.classes), "directed": edges.directed or None}
    if not graph.node_types:
        nodes = _nodes(graph, x, slice(0, graph.num_nodes), "")
        about = {"causal_edge_index": graph.causal_edges, **type_arrays(edges)}
        return Data(**_tensors(nodes | _edges(edges) | about | whole))

    data, column = HeteroData(**_tensors(whole)), 0
    for kind, rows in spans(graph.node_types):
        own = x if graph.table is not None else x[:, column : column + kind.features]
        data[kind.name].update(_tensors(_nodes(graph, own, rows, id_prefix(kind.name))))
        column += kind.features
    first = np.array([rows.start for _, rows in spans(graph.node_types)])
    sides = np.searchsorted(first, edges.ends, "right") - 1
    codes = np.zeros(len(edges), np.int64) if edges.type is None else edges.type.astype(np.int64)
    keys = (codes * len(first) + sides[0]) * len(first) + sides[1]
    order = keys.argsort(stable=True)
    for chosen in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        part, side = edges.take(chosen), sides[:, chosen[0]]
        source, target = (graph.node_types[place].name for place in side)
        name = edges.types[codes[chosen[0]]] if edges.types else "to"
        if name.startswith(source + BETWEEN) and name.endswith(BETWEEN + target):
            name = name.removeprefix(source + BETWEEN).removesuffix(BETWEEN + target)
        part = replace(part, ends=part.ends - first[side, None])
        data[source, name, target].update(_tensors(_edges(part)))
    return data


def _listed(graph: "Graph") -> EdgeTable:
    """PyG lists an undirected edge both ways."""
    edges = graph.edge_table
    if edges is None:
        return EdgeTable(graph.edge_index, directed=False)
    if edges.directed:
        return edges
    ends = np.hstack([edges.ends, edges.ends[::-1]])
    order = np.lexsort(ends[::-1])
    return replace(edges.take(order % len(edges)), ends=ends[:, order])


def _nodes(graph: "Graph", x: Any, rows: slice, prefix: str) -> dict[str, Any]:
    x, y, splits = x[rows], graph.y[rows], graph.stored_splits[:, rows]
    return {
        "x": (x.toarray() if sp.issparse(x) else x) if x.shape[1] else None,
        "num_nodes": None if x.shape[1] else len(y),
        "y": y if (y != UNLABELLED).any() else None,
        "time": None if graph.time is None else _unless_blank(graph.time[rows]),
        "node_ids": graph.ids and [node.removeprefix(prefix) for node in graph.ids[rows]],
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
