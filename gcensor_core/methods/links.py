"""What the methods that learn from pairs of nodes share."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.data.algorithms.walks import draw_edges
from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.nn.pyg import pyg_nn

PAIRS = 4  # edges, and as many random pairs, for each node of a step


def batch_of(
    loader: Loader, rng: np.random.Generator, *groups: np.ndarray
) -> tuple[EgoBatch, list[Tensor]]:
    """One batch whose egos are all the nodes of `groups`, and each group as places among them."""
    egos = np.unique(np.concatenate([group.ravel() for group in groups]))
    places = [torch.from_numpy(np.searchsorted(egos, g)).to(loader.device) for g in groups]
    return loader.reseeded(rng).batch(egos, disjoint=False), places


def draw_pairs(
    graph: Graph, nodes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Edges of `nodes`, self-loops included, and random pairs; each [2, pairs].

    In a sparse graph hardly any random pair is an edge, so none is checked.
    """
    edges = draw_edges(graph, nodes, PAIRS * len(nodes), rng)
    return edges, np.stack(
        [np.repeat(nodes, PAIRS), rng.integers(graph.num_nodes, size=len(edges.T))]
    )


def reconstruction_loss(z: Tensor, edges: Tensor, others: Tensor) -> Tensor:
    """PyG's: the cross-entropy of sigmoid(z_i . z_j) as the chance of an edge."""
    return pyg_nn().GAE(torch.nn.Identity()).recon_loss(z, edges, others)
