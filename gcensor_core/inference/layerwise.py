"""Embeds much of a graph one layer at a time, so that no node's layer is computed twice.

It equals embedding each ego-graph, because a node's sample depends on that node alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.kernels.devices import send
from gcensor_core.nn.block import Block, Views
from gcensor_core.nn.classifier import Classifier
from gcensor_core.nn.encoder import Encoder
from gcensor_core.nn.linear import Input

# In a chunk: numbers in its hidden states, and targets. Larger ones lose to page faults.
CHUNK_NUMBERS, CHUNK_NODES = 2**21, 2**15
MOST_PROJECTED = 2**27  # numbers; beyond them, a node's features are projected in each chunk


def is_possible(encoder: Classifier, loader: Loader) -> bool:
    plain = type(encoder).embed is Encoder.embed and encoder.exact_masks
    return plain and loader.fanout != 0 and not loader.new_nodes


def is_faster(encoder: Classifier, loader: Loader, egos: int) -> bool:
    """Whether it is possible, and the egos' own graphs would hold more edges than the whole."""
    if not is_possible(encoder, loader):
        return False
    return egos > loader.egos_at_once and egos * loader.reach >= len(loader.graph.indices)


def embeddings(encoder: Encoder, loader: Loader, egos: np.ndarray) -> Iterator[Tensor]:
    """[chunk, hidden], for chunks that cover the distinct `egos` in order.

    No ego may have a known label, as every node's is an input here.
    """
    nodes, widths, hidden = np.arange(loader.graph.num_nodes), encoder.config.widths, None
    loader = replace(loader, hops=1).projecting(min(len(nodes) * widths[0], MOST_PROJECTED))
    for index, width in enumerate(widths[:-1]):
        table, done = torch.empty(len(nodes), width, dtype=loader.dtype, device=loader.device), 0
        for part in _layer(encoder, index, hidden, loader, nodes):
            table[done : done + len(part)] = part
            done += len(part)
        hidden, loader = table, loader.projecting(0)  # later layers read no feature
    return _layer(encoder, len(widths) - 1, hidden, loader, egos)


def _layer(
    encoder: Encoder, index: int, hidden: Tensor | None, loader: Loader, nodes: np.ndarray
) -> Iterator[Tensor]:
    for batch in one_hop_batches(loader, nodes, max(encoder.config.widths)):
        x: Input = batch.x
        if hidden is not None:
            x = hidden.index_select(0, send(batch.nodes, hidden.device))[None]
        yield encoder.layer(index, x, Block(Views(batch), 0))[0]


def one_hop_batches(loader: Loader, nodes: np.ndarray, width: int) -> Iterator[EgoBatch]:
    slots = 1 + np.minimum(loader.graph.degrees(nodes), loader.fanout or 2**31)
    cost = np.maximum(slots * width, CHUNK_NUMBERS // CHUNK_NODES).cumsum() // CHUNK_NUMBERS
    for chunk in np.split(nodes, 1 + np.flatnonzero(np.diff(cost))):
        yield loader.batch(chunk, disjoint=False, hide=False)
