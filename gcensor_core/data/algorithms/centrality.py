"""How central each node is, by sparse products alone."""

from typing import Literal

import numpy as np
import scipy.sparse as sp

from gcensor_core.data.graph import Graph

Centrality = Literal["degree", "pagerank", "eigenvector"]
DAMPING, STEPS, TOLERANCE = 0.85, 500, 1e-7
FLOOR = 1e-8  # outside its own component the leading eigenvector is 0, which has no logarithm


def centrality(graph: Graph, kind: Centrality) -> np.ndarray:
    """[nodes], up to a factor."""
    degree, score = np.diff(graph.indptr).astype(float), np.ones(graph.num_nodes)
    if kind == "degree":
        return degree
    entries = np.ones(len(graph.indices)), graph.indices, graph.indptr
    links = sp.csr_array(entries, (graph.num_nodes,) * 2)
    for _ in range(STEPS):
        last = score
        if kind == "pagerank":
            score = 1 - DAMPING + DAMPING * (links @ (score / np.maximum(degree, 1)))
        else:
            score = links @ score + score  # the shift keeps a bipartite graph from oscillating
            score /= score.max()
        if np.abs(score - last).max() < TOLERANCE:
            break
    return np.maximum(score, FLOOR)
