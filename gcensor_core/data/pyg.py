"""Conversion between a graph's arrays and PyG's `Data`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from gcensor_core.base.errors import InputError
from gcensor_core.data.parts import masks_from_splits, splits_from_masks


def graph_arguments(data: Data) -> dict[str, Any]:
    """For `Graph.from_edges`."""
    for field in ("x", "edge_index", "y"):
        if getattr(data, field, None) is None:
            raise InputError(field, f"The Data object has no {field}. Set data.{field}.")
    arrays = {key: _array(value) for key, value in data if isinstance(value, torch.Tensor)}
    y, time = arrays["y"], arrays.get("time")
    return {
        "edge_index": arrays["edge_index"],
        "x": arrays["x"],
        "y": y[:, 0] if y.shape[1:] == (1,) else y,
        "classes": getattr(data, "class_names", None),
        "ids": arrays.get("node_ids", getattr(data, "node_ids", None)),
        "split": splits_from_masks(arrays, len(y)),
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


def _array(tensor: torch.Tensor) -> np.ndarray | sp.coo_array:
    tensor = tensor.detach().cpu()
    if tensor.layout == torch.strided:
        return tensor.numpy()
    coo = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((coo.values().numpy(), tuple(coo.indices().numpy())), shape=coo.shape)
