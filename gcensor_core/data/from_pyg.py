"""A graph from PyG's `Data` or `HeteroData`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
import torch
from torch_geometric.data import Data, HeteroData

from gcensor_core.base.errors import InputError
from gcensor_core.data.edge_arrays import TIMES, edge_arguments, flat, stacked
from gcensor_core.data.edge_table import ascending, both_ways
from gcensor_core.data.features.cells import width_of
from gcensor_core.data.labels import UNLABELLED, class_numbers
from gcensor_core.data.node_types import NodeType, id_prefix, joined_splits, joined_times, spans
from gcensor_core.data.stated_splits import (
    completed,
    part_named,
    splits_from_arrays,
    splits_from_words,
)
from gcensor_core.data.times import checked_times

Store = dict[str, Any]  # attributes by name, with arrays in place of tensors
Triple = tuple[str, str, str]  # the source's type, the relation and the target's type
BETWEEN = ":"  # the parts of a triple, in the name of a type of edge


def graph_arguments(data: Data | HeteroData, directed: bool | None) -> dict[str, Any]:
    """For `Graph.from_edges`."""
    if not isinstance(data, Data | HeteroData):
        cure = "Give a Data or a HeteroData, such as dataset[0]."
        raise InputError("data", f"It is a {type(data).__name__}. {cure}")
    if directed is None and isinstance(flag := getattr(data, "directed", None), bool):
        directed = flag
    found = _typed(data, directed) if isinstance(data, HeteroData) else _plain(data, directed)
    y, ids, split = found["y"], found["ids"], found["split"]
    if split is not None and (ids is None or len(ids) == len(y)):
        found["split"] = completed(split, class_numbers(y, found["classes"], len(y))[0], ids)
    return found | {"table": pa.table({}) if found["x"] is None else None}


def _plain(data: Data, directed: bool | None) -> dict[str, Any]:
    store = _store(data)
    for field in ("edge_index", "y"):
        if field not in store:
            raise InputError(field, f"The Data object has no {field}. Set data.{field}.")
    y, ends, x, ids = flat(store["y"]), store["edge_index"], store.get("x"), store.get("node_ids")
    time: Any = store.get("time")
    if np.shape(time) == (len(y),):  # PyG has this one name for the times of nodes and of edges
        del store["time"]
    else:
        time = None
    if len(kinds := np.unique(store.get("node_type", ()))) > 1:  # as `to_homogeneous` sets it
        flags = sp.csr_array(np.asarray(store["node_type"])[:, None] == kinds)
        x = flags if x is None else sp.hstack([sp.csr_array(x), flags])
    return {
        "edge_index": ends,
        "x": x,
        "y": y,
        "classes": store.get("class_names"),
        "ids": ids,
        "split": _splits(store, len(y), ids),
        "causal_edges": store.get("causal_edge_index"),
        "time": time,
        "directed": directed,
        **_edge_data(store, np.shape(ends)[-1]),
    }


def _typed(data: HeteroData, directed: bool | None) -> dict[str, Any]:
    edges = {key: _store(store) for key, store in data.edge_items()}
    for key, store in edges.items():
        if np.ndim(store.get("edge_index", ())) != 2 or len(store["edge_index"]) != 2:
            raise InputError("edge_index", f"Give {key} an edge_index of the shape [2, edges].")
    edges = {key: store for key, store in edges.items() if store["edge_index"].size}
    nodes = {name: _store(store) for name, store in data.node_items()}
    nodes |= {name: {} for key in edges for name in key[::2] if name not in nodes}
    types = [_node_type(name, store, edges) for name, store in nodes.items()]
    stores = list(zip(types, nodes.values(), strict=True))

    labelled = np.repeat(["y" in store for store in nodes.values()], [t.nodes for t in types])
    if not labelled.any():
        raise InputError("y", "No type of node has a y. Set it on one, as in data['user'].y.")
    given = np.concatenate([flat(store["y"]) for store in nodes.values() if "y" in store])
    y = np.full(len(labelled), UNLABELLED)
    y[labelled], classes = class_numbers(given, getattr(data, "class_names", None), len(given))
    ids = [f"{id_prefix(t.name)}{i}" for t, s in stores for i in s.get("node_ids", range(t.nodes))]
    splits = [_splits(store, kind.nodes, store.get("node_ids")) for kind, store in stores]
    times = [checked_times("time", s.get("time"), t.nodes, "nodes") for t, s in stores]
    return {
        "x": _blocks(stores),
        "y": y,
        "classes": classes,
        "ids": ids,
        "split": joined_splits(types, splits, "train_mask"),
        "time": joined_times([kind.nodes for kind in types], times),
        "node_types": types,
        **_typed_edges(edges, types, directed),
    }


def _node_type(name: str, store: Store, edges: Mapping[Triple, Store]) -> NodeType:
    if "x" in store and np.ndim(store["x"]) != 2:
        raise InputError("x", f"The features of {name!r} must be a [nodes, features] matrix.")
    counts = {np.shape(store[key])[0] for key in ("x", "y", "node_ids") if key in store}
    counts |= {int(store["num_nodes"])} if "num_nodes" in store else set()
    if len(counts) > 1:
        cause = f"The attributes of {name!r} are for {min(counts)} and for {max(counts)} nodes."
        raise InputError("y", f"{cause} Give each one row for each node.")
    used = [
        end
        for key, edge in edges.items()
        for side, end in zip(key[::2], edge["edge_index"], strict=True)
        if side == name
    ]
    highest = max((int(end.max()) for end in used), default=-1)
    count = counts.pop() if counts else highest + 1
    if highest >= count or any(end.min() < 0 for end in used):
        raise InputError("edge_index", f"Every end in {name!r} must be from 0 to {count - 1}.")
    return NodeType(name, count, store["x"].shape[1] if "x" in store else 0)


def _blocks(stores: Sequence[tuple[NodeType, Store]]) -> sp.csr_array | None:
    """Each type's features in columns of its own, and then one that flags each type."""
    own = [
        sp.csr_array(store.get("x", (kind.nodes, 0)), dtype=np.float32) for kind, store in stores
    ]
    parts = [sp.block_diag(own)]
    if len(stores) > 1:
        parts.append(sp.block_diag([sp.csr_array(np.ones((kind.nodes, 1))) for kind, _ in stores]))
    x = sp.hstack(parts, "csr")
    return x if x.shape[1] else None


def _typed_edges(
    edges: Mapping[Triple, Store], types: Sequence[NodeType], directed: bool | None
) -> dict[str, Any]:
    if not edges:
        return {"edge_index": np.empty((2, 0), np.int64)}
    joins = defaultdict(set)
    for source, relation, target in edges:
        joins[relation].add(frozenset((source, target)))
    # A relation such as `to`, which joins several pairs of types, is a type of edge for each.
    names = {key: key[1] if len(joins[key[1]]) == 1 else BETWEEN.join(key) for key in edges}
    keys = sorted(edges, key=lambda key: (names[key], key))
    first = {kind.name: rows.start for kind, rows in spans(types)}
    blocks = [edges[key]["edge_index"] + [[first[key[0]]], [first[key[2]]]] for key in keys]
    counts = [block.shape[1] for block in blocks]
    found = [_edge_data(edges[key], count) for key, count in zip(keys, counts, strict=True)]
    times = [
        checked_times("edge_time", data["edge_time"], count, "edges")
        for data, count in zip(found, counts, strict=True)
    ]
    time, ends = joined_times(counts, times), np.hstack(blocks)
    kinds = {data["edge_time"].dtype.kind for data in found if data["edge_time"] is not None}
    if time is not None and kinds == {"M"}:  # dates stay dates
        time = np.round(time * 1e6).astype("M8[us]")
    if directed is None and not both_ways(ends):
        directed = any(key[0] != key[2] for key in keys) or not ascending(ends, None)
    return {
        "edge_index": ends,
        "directed": directed,
        "edge_type": np.repeat(np.array([names[key] for key in keys], object), counts),
        "edge_time": time,
        "edge_columns": stacked(_by_width([data["edge_columns"] for data in found]), counts),
    }


def _by_width(tables: Sequence[pa.Table]) -> list[pa.Table]:
    """Attributes of one name and several widths are several columns, such as `edge_attr_3`."""
    widths = defaultdict(set)
    for table in tables:
        for name in table.column_names:
            widths[name].add(width_of(table[name]))
    return [
        table.rename_columns(
            [n if len(widths[n]) == 1 else f"{n}_{width_of(table[n])}" for n in table.column_names]
        )
        for table in tables
    ]


def _edge_data(store: Store, count: int) -> dict[str, Any]:
    for name in ("time", "timestamp", "t"):
        if np.shape(store.get(name, 0))[:1] == (count,) and not store.keys() & TIMES:
            store = store | {TIMES[0]: store[name]}
    return edge_arguments(store, count)


def _splits(store: Store, count: int, ids: Sequence[object] | None) -> np.ndarray | None:
    """From masks or index arrays, a dictionary of those such as OGB's, or `data.split`."""
    values = dict(store)
    for name, value in store.items():
        if "split" in name and isinstance(value, Mapping):
            values |= {str(key): _array(nodes) for key, nodes in value.items()}
    arrays = {
        name: np.asarray(value)
        for name, value in values.items()
        if (part_named(name) or name == "split") and not isinstance(value, Mapping | str)
    }
    splits = splits_from_arrays(arrays, count, ids)
    if splits is None and "split" in arrays:
        return splits_from_words("split", arrays["split"])
    return splits


def _store(holder: Any) -> Store:
    return {key: _array(value) for key, value in holder.to_dict().items() if value is not None}


def _array(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().cpu()
    tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor  # which NumPy lacks
    if tensor.layout == torch.strided:
        return tensor.numpy()
    coo = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((coo.values().numpy(), tuple(coo.indices().numpy())), shape=coo.shape)
