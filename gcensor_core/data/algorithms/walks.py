"""Random walks, and other draws of nodes that lie near each other or do not."""

import numpy as np

from gcensor_core.data.graph import Graph
from gcensor_core.kernels.jit import jit


def random_walks(
    graph: Graph,
    starts: np.ndarray,
    length: int,
    rng: np.random.Generator,
    p: float = 1,
    q: float = 1,
) -> np.ndarray:
    """[starts, length] nodes. A node without edges stays where it is.

    As in node2vec, a step back weighs 1/p, a step to a neighbour of the last node 1, and any
    other 1/q. PyG's walks need a compiled extension that has no wheels.
    """
    walks = np.empty((len(starts), length), np.int64)
    walks[:, 0] = starts
    _walk(graph.indptr, graph.indices, walks, 1 / p, 1 / q, rng)
    return walks


def draw_edges(graph: Graph, nodes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """[2, count] uniform draws from the edges of `nodes`, with a self-loop on each."""
    sizes = _degree(graph, nodes) + 1
    sources = rng.choice(nodes, count, p=sizes / sizes.sum())
    return np.stack([sources, draw_neighbours(graph, sources, 1, rng)[:, 0]])


def draw_neighbours(
    graph: Graph, nodes: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """[nodes, count] uniform draws from each node's neighbours and itself."""
    drawn = np.repeat(nodes[:, None], count, 1)
    place = rng.integers(-1, _degree(graph, drawn))
    other = place >= 0
    drawn[other] = graph.indices[graph.indptr[drawn[other]] + place[other]]
    return drawn


def _degree(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    return graph.indptr[nodes + 1] - graph.indptr[nodes]


class Noise:
    """word2vec's negative samples: nodes in proportion to their degree to the power of 3/4."""

    def __init__(self, graph: Graph) -> None:
        self._ends = np.cumsum(np.maximum(np.diff(graph.indptr), 1) ** 0.75)

    def draw(self, shape: int | tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return np.searchsorted(self._ends, rng.random(shape) * self._ends[-1])


@jit
def _walk(
    indptr: np.ndarray,
    neighbours: np.ndarray,
    walks: np.ndarray,
    back: float,
    outward: float,
    rng: np.random.Generator,
) -> None:
    """By rejection, which needs no table for each edge."""
    most, biased = max(back, outward, 1.0), back != 1 or outward != 1
    for walk in walks:
        for step in range(1, len(walk)):
            node = walk[step - 1]
            start, degree = indptr[node], indptr[node + 1] - indptr[node]
            while degree:
                node = neighbours[start + int(rng.random() * degree)]
                if step == 1 or degree == 1 or not biased:
                    break
                last = walk[step - 2]
                around = neighbours[indptr[last] : indptr[last + 1]]
                near = around[min(np.searchsorted(around, node), len(around) - 1)] == node
                if rng.random() * most < (back if node == last else 1.0 if near else outward):
                    break
            walk[step] = node
