"""Whether the pattern of edges around a node is enough to tell its label."""

import numpy as np
import scipy.sparse as sp

from gcensor_core.data.graph import Graph
from gcensor_core.explain.quality import at_most

HOPS, TREES, FOLDS = 3, 20, 3
LEAST_NODES, MOST_NODES = 200, 2000  # training nodes
MOST_DEGREE = 10  # on average. In a denser graph, three hops hold too many edges to explain.
MOST_ERRORS = 0.2  # for each that a guess of the commonest class makes


def shape_gives_labels(graph: Graph, train: np.ndarray) -> bool:
    """Cross-validate a small forest on the degrees within three hops of the training nodes."""
    if len(train) < LEAST_NODES or len(graph.indices) > MOST_DEGREE * graph.num_nodes:
        return False
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    rows = at_most(train, MOST_NODES)
    sums = _walk_sums(graph, rows, HOPS)
    columns = [sums[:, :1], np.log1p(sums[:, 2:])]
    forest, y = ExtraTreesClassifier(TREES, random_state=0), graph.y[rows]
    # A hub's degree names it, and so tells the label that its neighbours share. That is no shape.
    hubs = [_hub_of(graph, row) for row in rows]
    if len(set(hubs)) < FOLDS:
        return False
    guesses = cross_val_predict(forest, np.hstack(columns), y, groups=hubs, cv=GroupKFold(FOLDS))
    errors = (guesses != y).sum()
    return bool(errors < MOST_ERRORS * (len(y) - np.bincount(y).max()))


def _walk_sums(graph: Graph, nodes: np.ndarray, hops: int) -> np.ndarray:
    """[nodes, 2 * (1 + hops)] the degree and its inverse, summed over the walks of each length."""
    degree = graph.degrees(nodes).astype(np.float32)
    own = np.stack([degree, 1 / degree.clip(1)], 1)
    if not hops:
        return own
    joined = graph.neighbours(nodes)
    near, places = np.unique(joined.indices, return_inverse=True)
    joined = sp.csr_array((joined.data, places, joined.indptr), (len(nodes), len(near)))
    return np.hstack([own, joined @ _walk_sums(graph, near, hops - 1)])


def _hub_of(graph: Graph, row: int) -> int:
    """Of the node and its neighbours, the one with the most edges."""
    near = np.append(row, graph.indices[graph.indptr[row] : graph.indptr[row + 1]])
    return int(near[graph.degrees(near).argmax()])
