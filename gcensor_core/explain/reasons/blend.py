"""Ego-graphs whose values lie partway between the typical ones and their own.

The edges stay as they are. What moves is all that the model reads of them and of the nodes.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.rows import Rows
from gcensor_core.explain.reasons.typical import Places, Typical
from gcensor_core.nn.block import Views
from gcensor_core.nn.classifier import Classifier
from gcensor_core.nn.edge_layer import PRIOR


class Slopes(NamedTuple):
    """How fast a result grows as each input alone moves from its typical value to its own."""

    node: np.ndarray  # [features]
    neighbours: np.ndarray  # [features] of all the other nodes
    edges: np.ndarray  # [edge features] of the ego's own edges
    far_edges: np.ndarray  # [edge features] of all the others
    counts: np.ndarray  # [relations * counts] in the ego's totals
    far_counts: np.ndarray  # [1] in the other nodes' totals


class _BlendedRows:
    """A row for each slot. Features are blended after their projection, which is linear."""

    def __init__(self, real: Rows, row: Tensor, typical: Tensor, place: Tensor, share: Tensor):
        self.real, self.row, self.typical, self.place = real, row, typical, place
        self.share = share[:, None]
        # Each result that the model has read, after the weight that projected it.
        self.read: list[tuple[Tensor | None, Tensor]] = []

    def project(self, weight: Tensor, rows: int | None) -> Tensor:
        real = self.real.project(weight, int(self.row[:rows].max()) + 1)
        return self._blended(real, self.typical @ weight, weight, rows)

    def dense(self, rows: int | None = None) -> Tensor:
        real = self.real.dense(int(self.row[:rows].max()) + 1)
        return self._blended(real, self.typical, None, rows)

    def slopes(self, gradients: list[Tensor], slots: int | None = None) -> Tensor:
        """For the features of the first `slots`, or of all, from the gradients for `read`."""
        total = self.typical.new_zeros(self.typical.shape[1])
        for (weight, _), whole in zip(self.read, gradients, strict=True):
            gradient = whole[:slots]
            by_row, by_place = (
                _sums(gradient, at[: len(gradient)]) for at in (self.row, self.place)
            )
            if weight is None:
                total += (self.real.dense(len(by_row)) * by_row).sum(0)
            else:  # the product's own backward pass keeps sparse rows sparse
                leaf = weight.detach().requires_grad_()
                (crossed,) = torch.autograd.grad(self.real.project(leaf, len(by_row)), leaf, by_row)
                total += (crossed * weight).sum(1)
                by_place = by_place @ weight.T
            total -= (self.typical[: len(by_place)] * by_place).sum(0)
        return total

    def _blended(
        self, real: Tensor, typical: Tensor, weight: Tensor | None, rows: int | None
    ) -> Tensor:
        blended = typical.index_select(0, self.place[:rows])
        blended.lerp_(real.index_select(0, self.row[:rows]), self.share[:rows])
        self.read.append((weight, blended.requires_grad_()))
        return blended


class Blend:
    """Ego e has come the share `progress[e]` of the way, and sees known labels if `labelled[e]`."""

    def __init__(
        self,
        served: Views,
        typical: Typical,
        places: Places,
        progress: np.ndarray,
        labelled: np.ndarray,
    ) -> None:
        batch = served.batch
        self._served, self._typical = served, typical
        self._place = torch.from_numpy(places.of(batch))
        self._share = torch.from_numpy(progress)[batch.owner]
        self._labelled = torch.from_numpy(labelled)
        self._rows = _BlendedRows(batch.x, batch.row, typical.features, self._place, self._share)
        # Zeros that are added to the share of one input each, so that their gradients are slopes.
        width, counts = typical.edge_means.shape[2] // 2, typical.counts.shape[1:]
        shapes = (width,), (width,), counts, (1,)
        self._nudges = [self._share.new_zeros(shape, requires_grad=True) for shape in shapes]

    def predict(self, encoder: Classifier) -> Tensor:
        """Log-probabilities [1, egos, classes]."""
        real, inputs = self._served.batch, self._served.edge_inputs
        labels = None
        if inputs.slot_labels is not None:
            labels = inputs.labels * self._labelled[real.owner]
        batch = replace(
            real,
            x=cast(Rows, self._rows),
            row=torch.arange(len(real.row)),
            degree=real.degree[real.row],
            rows_within=real.slots_within,
            edge_inputs=inputs.replacing(self._entries(), labels),
        )
        return encoder(batch, _BlendedViews(batch, self))

    def slopes(self, result: Tensor) -> Slopes:
        """For a scalar that came from `predict`."""
        leaves = [*self._nudges, *(blended for _, blended in self._rows.read)]
        found = [torch.zeros_like(leaf) for leaf in leaves]
        if result.requires_grad:
            found = list(torch.autograd.grad(result, leaves, materialize_grads=True))
        edges, features = found[: len(self._nudges)], found[len(self._nudges) :]
        own = self._rows.slopes(features, self._served.batch.slots_within[0])
        others = self._rows.slopes(features) - own
        return Slopes(*(part.numpy().ravel() for part in (own, others, *edges)))

    @property
    def mask(self) -> Tensor:
        return self._served.mask

    def totals(self) -> Tensor:
        served, batch = self._served, self._served.batch
        totals = served.totals[0]
        group = torch.arange(len(totals))
        far = torch.zeros_like(totals)
        if self._typical.edge_means.shape[2]:  # what is left of a total without the ego's edges
            far = Views(batch, served.mask * torch.from_numpy(batch.host_hop > 0)).totals[0]
            far[: batch.slots_within[0] * served.edge_inputs.relations] = 0
        return self._blended(totals, far, group, self._typical.counts)[None]

    def label_totals(self) -> Tensor:
        shown = self._labelled.repeat_interleave(self._served.edge_inputs.relations)
        return self._served.label_totals * shown[:, None]

    def _entries(self) -> Tensor:
        batch, inputs = self._served.batch, self._served.edge_inputs
        entries = inputs.into(batch.slots_within[-2])
        if inputs.summaries is None:
            return entries.values
        far = entries.values * torch.from_numpy(batch.host_hop > 0)[entries.edge, None]
        return self._blended(entries.values, far, entries.group, self._typical.pair_counts)

    def _blended(self, values: Tensor, far: Tensor, group: Tensor, typical: Tensor) -> Tensor:
        """Sums [groups, values], of which `far` is the part from edges that are not the ego's.

        Counts move on the logarithmic scale that the model reads them on. The sums follow them,
        so that a mean moves only with its own column.
        """
        relations, kinds = typical.shape[1:]
        slot, relation = group // relations, group % relations
        place, share = self._place[slot], self._share[slot, None]
        on_own, on_far, on_counts, on_far_counts = self._nudges
        at_ego = slot[:, None] < self._served.batch.slots_within[0]
        moved = share + torch.where(at_ego, on_counts[relation], on_far_counts)
        counts = torch.lerp(typical[place, relation], values[:, :kinds].log1p(), moved).expm1()
        if values.shape[1] == kinds:
            return counts
        rows, one_edge = values[:, kinds - 1, None].clamp(min=1), self._typical.edge_means
        usual, means = (_usual(one_edge[place, relation], n) for n in (rows, counts[:, -1:]))
        for part, nudge in ((values - far, on_own), (far, on_far)):
            gap = (part[:, kinds:] - part[:, kinds - 1, None] * usual) / rows
            means = means + (share + nudge.repeat(2)) * gap
        return torch.cat([counts, counts[:, -1:] * means], 1)


class _BlendedViews(Views):
    def __init__(self, batch: EgoBatch, blend: Blend) -> None:
        super().__init__(batch, blend.mask)
        self._blend = blend

    @cached_property
    def totals(self) -> Tensor:
        return self._blend.totals()

    @property
    def label_totals(self) -> Tensor:
        return self._blend.label_totals()


def _usual(one_edge: Tensor, rows: Tensor) -> Tensor:
    """The means of values and of squares that show the spread to be expected of so many rows.

    A few rows spread less than all do, so the plain means would make any real node look unusual.
    """
    mean, square = one_edge.chunk(2, 1)
    return torch.cat([mean, torch.lerp(square, mean * mean, 1 / (rows + PRIOR).clamp(min=1))], 1)


def _sums(values: Tensor, index: Tensor) -> Tensor:
    return values.new_zeros(int(index.max()) + 1, values.shape[1]).index_add_(0, index, values)
