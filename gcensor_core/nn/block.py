"""The part of a batch that one layer works on."""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from gcensor_core.ego import ops
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.edge_inputs import EdgeInputs
from gcensor_core.kernels.devices import send


class Views:
    """Weights on a batch's edges, one row for each view."""

    def __init__(self, batch: EgoBatch, mask: Tensor | None = None) -> None:
        """`mask` is [edges] or [views, edges]; None keeps every edge."""
        self.batch, self.masked = batch, mask is not None
        mask = batch.walk.new_ones(1, batch.edges_within[-1]) if mask is None else mask
        self.mask = mask if mask.dim() == 2 else mask.unsqueeze(0)

    @classmethod
    def counterfactual(cls, batch: EgoBatch, keep: Tensor) -> "Views":
        """The raw, positive and negative views, in that order."""
        return cls(batch, torch.stack([torch.ones_like(keep), keep, 1 - keep]))

    @property
    def edge_inputs(self) -> EdgeInputs:
        assert self.batch.edge_inputs is not None
        return self.batch.edge_inputs

    @cached_property
    def degree(self) -> Tensor:
        """[views, slots] the degree in the whole graph, less the masked weight.

        Where only one direction of an edge is in the ego-graph it stands for both, so masking it
        also lowers its source's degree.
        """
        batch, lost = self.batch, 1 - self.mask
        degree = batch.degree[batch.row].expand(len(lost), -1)
        degree = degree.scatter_add(1, batch.target.expand_as(lost), -lost)
        one_way = send(batch.host_reverse < 0, lost.device)
        return degree.scatter_add(1, batch.source.expand_as(lost), -lost * one_way)

    @cached_property
    def totals(self) -> Tensor:
        """[views, inner slots * relations, values] the sums over all edges, less the masked share.

        As for `degree`, a direction that is alone in the ego-graph stands for both.
        """
        batch, inputs = self.batch, self.edge_inputs
        if not self.masked:
            return inputs.totals[None]
        entries = inputs.into(batch.slots_within[-2])
        lost, places = 1 - self.mask, torch.arange(len(entries.edge), device=self.mask.device)
        lost = lost if inputs.summaries is None else lost.index_select(1, entries.edge)
        aggregate = ops.on(lost).aggregate
        totals = inputs.totals - aggregate(entries.values[None], lost, entries.indptr, places)
        if not batch.truncated:  # then every inner slot has all its edges
            return totals
        alone, group = inputs.one_way(batch.host_reverse, batch.slots_within[-2])
        lost_too = lost.index_select(1, alone)[..., None] * entries.values.index_select(0, alone)
        return totals.index_add(1, group, lost_too, alpha=-1)

    @property
    def label_totals(self) -> Tensor:
        """[views, egos * relations, 1 + classes] the egos' neighbours by known label, likewise."""
        batch, inputs = self.batch, self.edge_inputs
        totals, width = inputs.label_totals.expand(len(self.mask), -1), 1 + inputs.classes
        if self.masked:
            edge, neighbour, group, *_ = inputs.into(batch.slots_within[0])
            if batch.truncated:  # a neighbour may have sampled an edge that the ego has not
                alone, at_ego = inputs.one_way(batch.host_reverse, batch.slots_within[0])
                back = inputs.into(batch.slots_within[-2]).edge.index_select(0, alone)
                edge, group = torch.cat([edge, back]), torch.cat([group, at_ego])
                neighbour = torch.cat([neighbour, batch.target.index_select(0, back)])
            cells = group * width + inputs.labels.index_select(0, neighbour)
            totals = totals.index_add(1, cells, self.mask.index_select(1, edge) - 1)
        return totals.unflatten(1, (-1, width))


class Block:
    """Layer l of k computes only the slots within k - l hops: nothing else reaches an ego.

    The first layer reads one row for each distinct node, and later layers one for each slot.
    """

    def __init__(self, views: Views, layer: int, trimmed: bool = True) -> None:
        """Unless `trimmed`, it computes every slot, from all the edges."""
        batch = views.batch
        reach = batch.hops - 1 - layer if trimmed else batch.hops
        edges = batch.edges_within[min(reach + 1, batch.hops)]
        self.views, self.first = views, layer == 0
        self.targets = batch.slots_within[reach]
        self.needed_targets = batch.slots_within[batch.hops - 1 - layer]
        self.own_rows = batch.rows_within[reach] if self.first else self.targets
        self.indptr = batch.indptr[: self.targets + 1]
        if not trimmed:
            self.indptr = F.pad(self.indptr, (0, self.targets + 1 - len(self.indptr)), value=edges)
        self.source = batch.source[:edges]
        self.source_row = batch.row.index_select(0, self.source) if self.first else self.source

    @property
    def target(self) -> Tensor:
        return self.views.batch.target[: len(self.source)]

    @property
    def mask(self) -> Tensor:
        return self.views.mask[:, : len(self.source)]

    @cached_property
    def own(self) -> Tensor:
        """[targets] each one's row of the layer's input."""
        if self.first:
            return self.views.batch.row[: self.targets]
        return torch.arange(self.targets, device=self.source.device)

    def at_targets(self, z: Tensor) -> Tensor:
        """Each target's own row of z [views, rows, ...]."""
        if self.own_rows < self.targets:  # some node has several slots
            return z.index_select(1, self.own)
        return z if z.shape[1] == self.targets else z[:, : self.targets]

    def total(self, z: Tensor, weight: Tensor | None = None) -> Tensor:
        """Sum z [views, rows, width] over sources, by the mask or by `weight` [views, edges]."""
        weight = self.views.mask if weight is None else weight
        return ops.on(z).aggregate(z, weight, self.indptr, self.source_row)

    def mean(self, z: Tensor) -> Tensor:
        """Over the target itself and its masked sources."""
        return ops.on(z).aggregate(z, self.views.mask, self.indptr, self.source_row, self.own)

    def attend(self, z: Tensor, scores: Tensor) -> Tensor:
        return ops.on(z).attend(z, scores, self.views.mask, self.indptr, self.source_row, self.own)
