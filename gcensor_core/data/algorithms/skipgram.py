"""The skip-gram loss with negative sampling, which DeepWalk and node2vec share."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gcensor_core.data.algorithms.walks import Noise, random_walks
from gcensor_core.data.graph import Graph

SHARED_NOISE = 16  # negative samples that the nodes of one walk share


def skipgram_loss(
    vectors: Tensor,
    contexts: Tensor,
    walks: np.ndarray,
    noise: np.ndarray,
    window: int,
    negatives: int,
) -> Tensor:
    """The mean over nodes of `walks` [walks, length], against `noise` [walks, samples].

    A walk's nodes share its noise, weighted to count as `negatives` for each context, so all pairs
    come from one batched product. Both tables [nodes, width] get sparse gradients.
    """
    length = walks.shape[1]
    scores = _rows(vectors, walks) @ _rows(contexts, np.hstack([walks, noise])).mT
    places = torch.arange(length, device=vectors.device)
    distance = (places - places[:, None]).abs()
    # word2vec draws each window's size, which weighs a context by its nearness.
    weight = (window + 1 - distance).clamp(min=0) * (distance > 0)
    weight = weight / weight.sum(1, keepdim=True)
    near = (F.softplus(-scores[..., :length]) * weight).sum(2).mean()
    return near + negatives * F.softplus(scores[..., length:]).mean()


def initial_vectors(nodes: int, width: int, generator: torch.Generator | None = None) -> Tensor:
    return (torch.rand(nodes, width, generator=generator) - 0.5) / width


@torch.enable_grad()
def node2vec_embedding(graph: Graph, seed: int) -> np.ndarray:
    """[nodes, 64], from ten walks of 20 nodes from each node, with p = q = 1 and a window of 10."""
    rng, noise, count = np.random.default_rng(seed), Noise(graph), graph.num_nodes
    vectors = initial_vectors(count, 64, torch.Generator().manual_seed(int(rng.integers(2**62))))
    tables = vectors.requires_grad_(), torch.zeros_like(vectors, requires_grad=True)
    optimiser = torch.optim.SparseAdam(tables, lr=0.025)
    for _ in range(10):
        for starts in np.array_split(rng.permutation(count), max(count // 256, min(count, 8))):
            walks = random_walks(graph, starts, 20, rng)
            others = noise.draw((len(walks), SHARED_NOISE), rng)
            optimiser.zero_grad()
            skipgram_loss(*tables, walks, others, window=10, negatives=5).backward()
            optimiser.step()
    return vectors.detach().numpy()


def _rows(table: Tensor, nodes: np.ndarray) -> Tensor:
    """Each distinct row is read once, which is quicker than merging a sparse gradient's repeats."""
    distinct, place = (
        torch.from_numpy(array).to(table.device) for array in np.unique(nodes, return_inverse=True)
    )
    rows = F.embedding(distinct, table, sparse=True)
    return rows.index_select(0, place.flatten()).unflatten(0, nodes.shape)
