"""What the edges' own data and the known labels add to a layer, whichever layer it is.

All of it passes through the mask, so a weight of 0 still equals deleting the edge.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gcensor_core.ego import ops
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.summaries import COUNTS
from gcensor_core.nn.block import Views
from gcensor_core.nn.linear import Input, Projection

PRIOR = 0.5  # edges of value 0 that join every mean, so that it fades as its last edge is masked
LEAST_DEVIATION = 0.2  # of a statistic, so that one that hardly varies is not blown up


class EdgeSizes(NamedTuple):
    counts: bool = False  # whether nodes' totals are inputs
    relations: int = 1
    values: int = 1  # of an entry
    labels: int = 0  # the classes, if known labels are inputs

    @property
    def detailed(self) -> bool:
        """Whether one edge can differ from another by more than its ends' features."""
        return self.values > 1 or self.labels > 0


def describe(values: Tensor) -> Tensor:
    """From sums [..., values] to as many statistics: log counts, means and spreads."""
    counts = values[..., :COUNTS].log1p()
    if values.shape[-1] <= COUNTS:
        return counts
    mean, square = (values[..., COUNTS:] / (values[..., COUNTS - 1 : COUNTS] + PRIOR)).chunk(2, -1)
    return torch.cat([counts, mean, ((square - mean * mean).relu() + 0.01).sqrt()], -1)


class EdgeLayer(nn.Module):
    """Maps to [views, targets, width] with one linear layer, from whichever of these apply.

    - In the first and the last layer, the statistics of each target's totals.
    - For each relation, the mean of the sources' states, and in the first layer of their labels.
    - In the first layer, each target's own label, which is hidden for an ego.
    - In the last layer, the shares of the known labels among the ego's neighbours. There the mean
      is of a message that also reads the edge's own values: only the egos' own edges reach this
      layer, so that costs little.
    """

    centre: Tensor  # [statistics]
    deviation: Tensor

    def __init__(self, sizes: EdgeSizes, inputs: int, width: int, first: bool, last: bool) -> None:
        super().__init__()
        self.first, self.last, self.relations = first, last, sizes.relations
        narrow, messages = max(1, width // 2), last and sizes.detailed
        labels = sizes.labels if first or last else 0
        self.state = Projection(inputs, narrow) if sizes.relations > 1 or messages else None
        self.label = _embedding(1 + labels, narrow) if labels else None
        self.value = nn.Linear(sizes.values, narrow) if messages else None
        self.reads_totals = sizes.counts and (first or messages)

        statistics = self.relations * (sizes.values * self.reads_totals + labels * last)
        self.register_buffer("centre", torch.zeros(statistics))
        self.register_buffer("deviation", torch.ones(statistics))
        inner_labels = bool(labels) and not last
        means = self.relations * ((self.state is not None) + inner_labels)
        self.out = nn.Linear(statistics + narrow * (means + inner_labels), width, bias=False)
        if not sizes.detailed:  # or a lone count would drown the features at first
            nn.init.zeros_(self.out.weight)

    @staticmethod
    def is_needed(sizes: EdgeSizes, first: bool, last: bool) -> bool:
        return (
            sizes.relations > 1 or (first and sizes.counts) or (sizes.detailed and (first or last))
        )

    @torch.no_grad()
    def standardise(self, batch: EgoBatch) -> None:
        """Before training: centre and scale the statistics by those of these egos."""
        for found in self._statistics(Views(batch), batch.slots_within[0]):
            deviation, centre = torch.std_mean(found[0], 0, correction=0)
            self.centre.copy_(centre)
            self.deviation.copy_(deviation.clamp(min=LEAST_DEVIATION))

    def forward(self, x: Input, views: Views, targets: int) -> Tensor:
        parts = [(s - self.centre) / self.deviation for s in self._statistics(views, targets)]
        if self.state is not None or self.label is not None:
            parts += [mean.view(len(mean), targets, -1) for mean in self._means(x, views, targets)]
        if self.label is not None and not self.last:
            own = self.label(views.edge_inputs.labels[:targets])
            parts.append(own.expand(len(views.mask), -1, -1))
        return self.out(parts[0] if len(parts) == 1 else torch.cat(parts, 2))

    def _statistics(self, views: Views, targets: int) -> list[Tensor]:
        """One tensor [views, targets, statistics], or none."""
        parts = [describe(views.totals[:, : targets * self.relations])] if self.reads_totals else []
        if self.label is not None and self.last:
            known = views.label_totals[..., 1:]
            parts.append(known / (known.sum(2, keepdim=True) + PRIOR))
        return [torch.cat(parts, 2).view(len(views.mask), targets, -1)] if parts else []

    def _means(self, x: Input, views: Views, targets: int) -> list[Tensor]:
        """Each [views, targets * relations, narrow]."""
        batch, inputs = views.batch, views.edge_inputs
        entries = inputs.into(targets)
        weight = views.mask.index_select(1, entries.edge)
        tables = []  # each with the row of it that each entry reads
        if self.state is not None:
            rows = batch.row.index_select(0, entries.source) if self.first else entries.source
            tables.append((self.state(x), rows))
        if self.label is not None:
            tables.append((self.label.weight[None], inputs.labels.index_select(0, entries.source)))
        if self.value is not None:
            message = self.value(describe(entries.values))
            message = sum((table.index_select(1, rows) for table, rows in tables), message)
            tables = [(message.relu(), torch.arange(len(entries.edge), device=weight.device))]
        count = weight.new_full((len(weight), len(entries.indptr) - 1), PRIOR)
        count = count.index_add(1, entries.group, weight)[..., None]
        aggregate = ops.on(weight).aggregate
        return [aggregate(table, weight, entries.indptr, rows) / count for table, rows in tables]


def _embedding(count: int, width: int) -> nn.Embedding:
    """As `nn.Embedding` starts. On the meta device, its draw would import torch's compiler."""
    weight = torch.empty(count, width)
    return nn.Embedding.from_pretrained(weight if weight.is_meta else weight.normal_(), False)
