"""Personalised PageRank, kept sparse.

PyG's `get_ppr` does the same pushes in dictionaries and Python lists, and compiles anew in every
process, which is too slow for a whole graph. The tests compare ours with PyG's exact `GDC`.
"""

import numpy as np
import scipy.sparse as sp

from gcensor_core.data.graph import Graph
from gcensor_core.kernels.jit import jit


def diffusion(graph: Graph, alpha: float, top: int, tolerance: float = 1e-4) -> sp.csr_array:
    """The `top` largest of each row of alpha (I - (1 - alpha) T)^-1, scaled to a sum of 1.

    T is the symmetrically normalised adjacency matrix with self-loops.
    """
    shape = (graph.num_nodes, min(top, graph.num_nodes))
    columns, values = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    _push(graph.indptr, graph.indices, alpha, tolerance, columns, values)
    values /= values.sum(1, keepdims=True)
    indptr = np.arange(0, values.size + 1, shape[1])
    matrix = sp.csr_array((values.ravel(), columns.ravel(), indptr), (graph.num_nodes,) * 2)
    matrix.eliminate_zeros()
    return matrix


@jit
def _push(
    indptr: np.ndarray,
    neighbours: np.ndarray,
    alpha: float,
    tolerance: float,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    """Andersen, Chung and Lang's pushes, until no node holds `tolerance` for each of its edges."""
    count = len(columns)
    settled, left, reached = np.zeros(count), np.zeros(count), np.empty(count, np.int64)
    for start in range(count):
        reached[0], left[start], size, moved = start, 1, 1, True
        while moved:
            moved = False
            for place in range(size):
                node = reached[place]
                degree = indptr[node + 1] - indptr[node] + 1
                if left[node] < tolerance * degree and (size > 1 or settled[node]):
                    continue
                share, moved = (1 - alpha) * left[node] / degree, True
                settled[node] += alpha * left[node]
                left[node] = share
                for edge in range(indptr[node], indptr[node + 1]):
                    other = neighbours[edge]
                    if left[other] == 0:
                        reached[size] = other
                        size += 1
                    left[other] += share
        weight = np.empty(size)
        for place in range(size):
            node = reached[place]
            mass = settled[node] + alpha * left[node]
            weight[place] = -mass / np.sqrt(indptr[node + 1] - indptr[node] + 1)
            settled[node] = left[node] = 0
        order = np.argsort(weight)
        for rank in range(min(size, columns.shape[1])):
            columns[start, rank], values[start, rank] = reached[order[rank]], -weight[order[rank]]
