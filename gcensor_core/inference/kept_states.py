"""Embeds a graph part by part. The parts share many neighbours, whose states are computed once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.inference.layerwise import one_hop_batches
from gcensor_core.kernels.devices import send
from gcensor_core.nn.block import Block, Views
from gcensor_core.nn.encoder import Encoder


class KeptStates:
    """A table for each layer but the last, whose rows are filled when they are first read."""

    def __init__(self, encoder: Encoder, loader: Loader) -> None:
        self._encoder, self._loader = encoder, replace(loader, hops=1)
        nodes = loader.graph.num_nodes
        self._tables = [
            torch.empty(nodes, width, dtype=loader.dtype, device=loader.device)
            for width in encoder.config.widths[:-1]
        ]
        self._filled = np.zeros((len(self._tables), nodes), bool)

    def embeddings(self, egos: np.ndarray) -> Iterator[Tensor]:
        """As `layerwise.embeddings`."""
        return (self._layer(len(self._tables), batch) for batch in self._batches(egos))

    def _layer(self, index: int, batch: EgoBatch) -> Tensor:
        x = self._states(index - 1, batch.nodes)[None] if index else batch.x
        return self._encoder.layer(index, x, Block(Views(batch), 0))[0]

    def _states(self, index: int, nodes: np.ndarray) -> Tensor:
        table, filled = self._tables[index], self._filled[index]
        if len(missing := nodes[~filled[nodes]]):
            for batch in self._batches(missing):
                table[send(batch.egos, table.device)] = self._layer(index, batch)
            filled[missing] = True
        return table.index_select(0, send(nodes, table.device))

    def _batches(self, nodes: np.ndarray) -> Iterator[EgoBatch]:
        return one_hop_batches(self._loader, nodes, max(self._encoder.config.widths))
