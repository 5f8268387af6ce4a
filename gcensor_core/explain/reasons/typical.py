"""What is typical around a training node: the reference that contributions are measured from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.ego.summaries import COUNTS
from gcensor_core.nn.block import Views


class Places(NamedTuple):
    """A slot's *place* is its hop and its node's type. Each place has its own typical values."""

    hops: int
    ends: np.ndarray  # [types] the row after each type's last
    new: tuple[int, ...] = ()  # the types of a request's new nodes

    def of(self, batch: EgoBatch) -> np.ndarray:
        """[slots]"""
        nodes = batch.nodes[batch.host.row]
        types, new = np.searchsorted(self.ends, nodes, side="right"), nodes >= self.ends[-1]
        types[new] = np.array(self.new, np.int64)[nodes[new] - self.ends[-1]]
        hop = np.searchsorted(batch.slots_within, np.arange(len(nodes)), side="right")
        return hop * len(self.ends) + types

    @property
    def size(self) -> int:
        return (1 + self.hops) * len(self.ends)


class _Average:
    """Of values [..., width] at each place. A place without any takes its type's, or all's."""

    def __init__(self, places: Places, *shape: int) -> None:
        self.hops = places.hops
        self.total = np.zeros((places.size, *shape))
        self.count = np.zeros((places.size, *shape[:-1], 1))

    def add(self, at: np.ndarray | tuple[np.ndarray, ...], values: np.ndarray) -> None:
        np.add.at(self.total, at, values)
        np.add.at(self.count, at, 1)

    def mean(self) -> Tensor:
        shape = 1 + self.hops, len(self.total) // (1 + self.hops)
        total, count = (a.reshape(*shape, *a.shape[1:]) for a in (self.total, self.count))
        mean = np.zeros_like(total)
        for over in ((0, 1), (0,), ()):
            seen = count.sum(over, keepdims=True)
            mean = np.where(seen > 0, total.sum(over, keepdims=True) / seen.clip(1), mean)
        return torch.from_numpy(mean).flatten(0, 1)


@dataclass(frozen=True)
class Typical:
    features: Tensor  # [places, features]
    counts: Tensor  # [places, relations, counts] of a node's totals, as log(1 + count)
    pair_counts: Tensor  # likewise, of one entry
    edge_means: Tensor  # [places, relations, values] of an edge's features, and of their squares

    @classmethod
    def of(cls, served: Sequence[Views], places: Places, loader: Loader) -> "Typical":
        """The averages over some ego-graphs, each batch of which has its served mask."""
        x, relations = loader.graph.x, served[0].edge_inputs.relations
        values = served[0].edge_inputs.totals.shape[1]
        kinds = min(COUNTS, values)
        features, means = _Average(places, x.shape[1]), _Average(places, relations, values - kinds)
        counts, pair_counts = (_Average(places, relations, kinds) for _ in range(2))
        for views in served:
            batch, inputs, place = views.batch, views.edge_inputs, places.of(views.batch)
            cells, shape = (place, batch.host.row), (places.size, len(batch.nodes))
            sums = sp.csr_array((np.ones(len(place), x.dtype), cells), shape) @ x[batch.nodes]
            features.total += sums.toarray() if sp.issparse(sums) else sums
            np.add.at(features.count, place, 1)

            inner = batch.slots_within[-2]
            at = np.repeat(place[:inner], relations), np.tile(np.arange(relations), inner)
            counts.add(at, views.totals[0, :, :kinds].log1p().numpy())
            entries = inputs.into(inner)
            group = entries.group.numpy()
            pair_counts.add((at[0][group], at[1][group]), entries.values[:, :kinds].log1p().numpy())
            totals = inputs.totals.numpy()
            rows = totals[:, kinds - 1]
            some = rows > 0
            means.add((at[0][some], at[1][some]), totals[some, kinds:] / rows[some, None])
        return cls(features.mean(), counts.mean(), pair_counts.mean(), means.mean())
