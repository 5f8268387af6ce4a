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

    rows, degree = at_most(train, MOST_NODES), np.diff(graph.indptr).astype(np.float32)
    ones = np.ones(len(graph.indices), np.float32)
    joined = sp.csr_array((ones, graph.indices, graph.indptr), (graph.num_nodes,) * 2)
    sums = np.stack([degree, 1 / degree.clip(1)], 1)
    columns = [degree[rows, None]]
    for _ in range(HOPS):
        sums = joined @ sums
        columns.append(np.log1p(sums[rows]))
    forest, y = ExtraTreesClassifier(TREES, random_state=0), graph.y[rows]
    # A hub's degree names it, and so tells the label that its neighbours share. That is no shape.
    hubs = [_hub_of(graph, degree, row) for row in rows]
    if len(set(hubs)) < FOLDS:
        return False
    guesses = cross_val_predict(forest, np.hstack(columns), y, groups=hubs, cv=GroupKFold(FOLDS))
    errors = (guesses != y).sum()
    return bool(errors < MOST_ERRORS * (len(y) - np.bincount(y).max()))


def _hub_of(graph: Graph, degree: np.ndarray, row: int) -> int:
    """Of the node and its neighbours, the one with the most edges."""
    near = np.append(row, graph.indices[graph.indptr[row] : graph.indptr[row + 1]])
    return int(near[degree[near].argmax()])
