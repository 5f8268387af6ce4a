"""Conversion between a graph's arrays and PyG's `Data`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from gcensor_core.base.errors import InputError
from gcensor_core.data.labels import class_numbers
from gcensor_core.data.parts import masks_from_splits
from gcensor_core.data.stated_splits import (
    completed,
    part_named,
    splits_from_arrays,
    splits_from_words,
)


def graph_arguments(data: Data) -> dict[str, Any]:
    """For `Graph.from_edges`."""
    for field in ("x", "edge_index", "y"):
        if getattr(data, field, None) is None:
            raise InputError(field, f"The Data object has no {field}. Set data.{field}.")
    arrays = {key: _array(value) for key, value in data if isinstance(value, torch.Tensor)}
    y, time = arrays["y"], arrays.get("time")
    y, classes = y[:, 0] if y.shape[1:] == (1,) else y, getattr(data, "class_names", None)
    ids: Any = arrays.get("node_ids", getattr(data, "node_ids", None))
    split = _splits(data, len(y), ids)
    if split is not None and (ids is None or len(ids) == len(y)):
        split = completed(split, class_numbers(y, classes, len(y))[0], ids)
    return {
        "edge_index": arrays["edge_index"],
        "x": arrays["x"],
        "y": y,
        "classes": classes,
        "ids": ids,
        "split": split,
        "causal_edges": arrays.get("causal_edge_index"),
        # PyG also uses this name for the times of edges.
        "time": time if time is not None and time.shape == (len(y),) else None,
    }


def make_data(
    x: np.ndarray | sp.csr_array,
    edge_index: np.ndarray,
    y: np.ndarray,
    classes: Sequence[str],
    ids: Sequence[str] | None,
    splits: np.ndarray,
    causal_edges: np.ndarray | None,
    time: np.ndarray | None,
) -> Data:
    arrays = {
        "x": x if isinstance(x, np.ndarray) else x.toarray(),
        "edge_index": edge_index,
        "y": y,
        "causal_edge_index": causal_edges,
        "time": time,
        **(masks_from_splits(splits) if len(splits) else {}),
    }
    tensors = {name: torch.tensor(array) for name, array in arrays.items() if array is not None}
    data = Data(**tensors, class_names=list(classes))
    if ids is not None:
        data.node_ids = list(ids)
    return data


def _splits(data: Data, count: int, ids: Sequence[object] | None) -> np.ndarray | None:
    """From masks or index arrays, a dictionary of those such as OGB's, or `data.split`."""
    values = dict(data)
    for name, value in data:
        if "split" in name and isinstance(value, Mapping):
            values |= {str(key): nodes for key, nodes in value.items()}
    arrays = {
        name: np.asarray(_array(value) if isinstance(value, torch.Tensor) else value)
        for name, value in values.items()
        if (part_named(name) or name == "split") and not isinstance(value, Mapping | str)
    }
    splits = splits_from_arrays(arrays, count, ids)
    if splits is None and "split" in arrays:
        return splits_from_words("split", arrays["split"])
    return splits


def _array(tensor: torch.Tensor) -> np.ndarray | sp.coo_array:
    tensor = tensor.detach().cpu()
    if tensor.layout == torch.strided:
        return tensor.numpy()
    coo = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((coo.values().numpy(), tuple(coo.indices().numpy())), shape=coo.shape)
