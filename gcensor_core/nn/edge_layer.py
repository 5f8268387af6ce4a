"""What the edges' own data and the known labels add to a layer, whichever layer it is.

All of it passes through the mask, so a weight of 0 still equals deleting the edge.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gcensor_core.ego import ops
from gcensor_core.ego.summaries import COUNTS
from gcensor_core.nn.block import Views
from gcensor_core.nn.linear import Input, Projection

PRIOR = 0.5  # edges of value 0 that join every mean, so that it fades as its last edge is masked
SHARE_GAIN = 4.0  # shares of many classes are small beside the other inputs, and would learn slowly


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

    - In the first layer, each target's totals, and its known label.
    - For each relation, the mean of the sources' states and of their known labels.
    - In the last layer, that mean is of a message that also reads the edge's own values. Only the
      egos' own edges reach it, so it costs little. There the ego's neighbours also count by label.
    """

    def __init__(self, sizes: EdgeSizes, inputs: int, width: int, first: bool, last: bool) -> None:
        super().__init__()
        self.sizes, self.first, self.last = sizes, first, last
        narrow = max(1, width // 2)
        by_relation = sizes.relations > 1 or (last and sizes.detailed)
        self.state = Projection(inputs, narrow) if by_relation else None
        self.label = (
            nn.Embedding(1 + sizes.labels, narrow) if sizes.labels and (first or last) else None
        )
        self.value = nn.Linear(sizes.values, narrow) if last and sizes.detailed else None
        parts = [sizes.values * (sizes.counts and (first or (last and sizes.detailed)))]
        if last:
            parts += [
                narrow * by_relation,
                (1 + sizes.labels) * bool(sizes.labels),
            ]
        else:
            parts += [narrow * by_relation, narrow * (self.label is not None)]
        own = narrow * (self.label is not None and not last)
        self.out = nn.Linear(sizes.relations * sum(parts) + own, width, bias=False)
        if not sizes.detailed:  # or a lone count would drown the features at first
            nn.init.zeros_(self.out.weight)

    @staticmethod
    def is_needed(sizes: EdgeSizes, first: bool, last: bool) -> bool:
        return (
            sizes.relations > 1 or (first and sizes.counts) or (sizes.detailed and (first or last))
        )

    def forward(self, x: Input, views: Views, targets: int) -> Tensor:
        inputs, parts = views.batch.edge_inputs, []
        assert inputs is not None
        groups = targets * self.sizes.relations
        if self.sizes.counts and (self.first or (self.last and self.sizes.detailed)):
            parts.append(describe(views.totals[:, :groups]))
        if self.state is not None or self.label is not None:
            parts += self._means(x, views, targets)
        if self.label is not None and self.last:
            known = views.label_totals[..., 1:]
            count = known.sum(2, keepdim=True)
            parts += [SHARE_GAIN * known / (count + PRIOR), count.log1p()]
        found = torch.cat(parts, 2).view(len(views.mask), targets, -1)
        if self.label is not None and not self.last:
            own = self.label(inputs.labels[:targets])
            found = torch.cat([found, own.expand(len(found), -1, -1)], 2)
        return self.out(found)

    def _means(self, x: Input, views: Views, targets: int) -> list[Tensor]:
        """Each [views, targets * relations, narrow]."""
        batch, inputs = views.batch, views.batch.edge_inputs
        assert inputs is not None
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
