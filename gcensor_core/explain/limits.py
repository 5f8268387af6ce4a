"""The largest explanation that a request can ask for."""

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import Inference

MAX_EDGES = 1_000_000  # undirected, in the ego-graph
MAX_LISTED = 200_000  # in the answer


def checked_ego_graph(inference: Inference, row: int, top: int | None) -> UndirectedEdges:
    """A node's ego-graph. One that is too large is refused before the model runs."""
    ego, loader = np.array([row]), inference.loader
    if loader.most_edges > 2 * MAX_EDGES:  # refuse the very largest without sampling them
        _check_size(int(loader.edge_counts(ego)[0]) // 2)
    [edges] = inference.ego_graphs(ego)
    _check_size(len(edges))
    if len(edges) > MAX_LISTED and (top is None or top > MAX_LISTED):
        raise InputError(
            "top",
            f"{len(edges):,} edges reach this node, and an answer lists at most {MAX_LISTED:,}. "
            "Set `top`, to 100 for example, to list only the highest ranked.",
        )
    return edges


def _check_size(edges: int) -> None:
    if edges > MAX_EDGES:
        raise InputError(
            "node",
            f"At least {edges:,} edges reach this node, and an explanation covers at most "
            f"{MAX_EDGES:,}. Train with a lower `train.fanout` or fewer `encoder.layers`, or get "
            "the node's top edges from a batch job with `top_edges`.",
        )
