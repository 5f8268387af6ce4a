"""From a graph's own values, or a new node's, to the numbers that a model reads."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcensor_core.answers.results import NewNode
from gcensor_core.base.errors import InputError
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.lazy_rows import LazyRows
from gcensor_core.data.node_types import TYPE_COLUMN
from gcensor_core.inference.edits import Edits
from gcensor_core.inference.new_nodes import type_place, with_type

BLOCK = 1000  # rows that are compared at a time; the first block nearly always tells
MOST_AT_ONCE = 2**17  # nodes, whose features are all computed before any is read
MOST_DENSE = 64  # features of a table; more are mostly zeros, from categories or words


def featurised(graph: Graph, transform: FeatureTransform | None) -> Graph:
    """Without a transform, the graph's own matrix is read as it is.

    On a large graph, dense features are `LazyRows`, and can only be read by rows.
    """
    if transform is None:
        return graph
    if transform.arrays is not None:
        width, dense = graph.num_features, isinstance(graph.x, np.ndarray)
    else:
        width = transform.width
        dense = transform.structure is None and 0 < width <= MOST_DENSE
    if graph.num_nodes <= MOST_AT_ONCE or not dense:
        return graph.with_features(transform.apply(graph))
    x = LazyRows(partial(transform.apply_rows, graph), (graph.num_nodes, width))
    return replace(graph, x=x, table=None, node_types=(), feature_types=())


def has_own_features(graph: Graph, transform: FeatureTransform | None) -> bool:
    """Whether the featurised graph's nodes differ by anything that did not come from its edges."""
    if transform is not None and transform.structure is not None:
        return False
    blocks = (graph.x[start : start + BLOCK + 1] for start in range(0, graph.num_nodes, BLOCK))
    return any((block[1:] != block[:-1]).sum() for block in blocks)


def new_features(edits: Edits, transform: FeatureTransform | None) -> np.ndarray | None:
    """[new nodes, features]. `edits` is of the stored graph."""
    graph, records = edits.graph, [node.features for node in edits.new_nodes]
    if not records:
        return None
    if transform is None or transform.arrays is not None:
        x = np.stack([raw_row(node, graph) for node in edits.new_nodes])
        return x if transform is None or transform.arrays is None else transform.arrays.apply(x)
    if graph.node_types and graph.table is not None and TYPE_COLUMN in graph.table.column_names:
        records = [with_type(node.id, node.features, graph.node_types) for node in edits.new_nodes]
    return transform.apply_new(records, graph if transform.structure is None else _grown(edits))


def raw_row(node: NewNode, graph: Graph) -> np.ndarray:
    """From a `HeteroData`, each type has columns of its own, and then one that flags it."""
    if len(types := graph.feature_types or graph.node_types) < 2:
        return _vector(node.features, graph.num_features)
    place, widths = type_place(node.id, types), [kind.features or 0 for kind in types]
    blocks = [_vector(node.features if p == place else {}, w) for p, w in enumerate(widths)]
    return np.concatenate([*blocks, np.arange(len(types)) == place], dtype=np.float32)


def _vector(record: dict[str, Any], width: int) -> np.ndarray:
    """From {"x": [every value]}, or from {position: value} with 0 for the rest."""
    vector, by_position = np.zeros(width, np.float32), record.keys() != {"x"}
    try:
        with np.errstate(over="ignore"):
            if by_position:
                places = {str(place): place for place in range(width)}
                vector[[places[key] for key in record]] = list(record.values())
            else:
                vector[:] = np.array(record["x"], np.float32).reshape(width)
        if np.isfinite(vector).all():
            return vector
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        "new_nodes",
        f'This dataset\'s features have no names. Give all as {{"x": [{width} numbers]}}, or some '
        f'by their positions from 0 to {width - 1}, as in {{"0": 1.5}}.',
    )


def _grown(edits: Edits) -> Graph:
    """The structure alone, with the new nodes and the added edges."""
    graph, count = edits.graph, edits.graph.num_nodes + len(edits.new_nodes)
    indptr = np.pad(graph.indptr, (0, len(edits.new_nodes)), "edge")
    stored = sp.csr_array((np.ones(len(graph.indices), bool), graph.indices, indptr), (count,) * 2)
    added = sp.csr_array((np.ones(edits.added.shape[1], bool), tuple(edits.added)), (count,) * 2)
    whole = stored + (added + added.T)
    return replace(graph, indptr=whole.indptr, indices=whole.indices, y=np.zeros(count, int))
