"""The counterfactual transformation module's edge scorer (eqs. 3 and 4)."""

from typing import cast

import torch
from torch import Tensor, nn

from gcensor_core.ego import ops
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.nn.edge_layer import EdgeSizes, describe
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.linear import Projection


class EdgeScorer(nn.Module):
    """The mean of `heads` one-hidden-layer MLPs on ego || target || source.

    The MLPs lie side by side in one layer. That layer is linear, so the concatenation becomes a
    sum of projections, each taken once for each distinct node.
    """

    def __init__(self, sizes: Sizes, hops: int, heads: int, width: int, walk: bool = True) -> None:
        """With 0 features it reads none, and without `walk` none of eq. 2's additions."""
        super().__init__()
        features = sizes.features
        self.entries = EntryScorer(sizes.edges, width) if sizes.edges.values > 1 else None
        self.heads, self.reads_walk, hidden = heads, walk, heads * width
        parts = ("ego", "target", "source")
        self.features = nn.ModuleDict({p: Projection(features, hidden) for p in parts if features})
        self.walk = nn.ModuleDict({part: Projection(hops + 1, hidden) for part in parts})
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.out_weight = nn.Parameter(torch.empty(hidden).uniform_(-1, 1).mul_(width**-0.5))
        self.out_bias = nn.Parameter(torch.zeros(1))

    def forward(self, batch: EgoBatch) -> Tensor:
        """The logit of theta for each directed edge."""
        walk = batch.walk if self.reads_walk else torch.zeros_like(batch.walk)
        rows = [batch.rows_within[hop] for hop in (0, -2, -1)]
        if self.features:
            egos, targets, sources = map(batch.x.project, _weights(self.features), rows)
        else:
            egos, targets, sources = (walk.new_zeros(count, len(self.bias)) for count in rows)
        total = ops.on(walk).edge_scores(
            egos + self.bias,
            targets,
            sources,
            torch.stack(_weights(self.walk)),
            self.out_weight,
            walk,
            batch.row,
            batch.owner,
            batch.indptr,
            batch.source,
        )
        score = torch.add(self.out_bias, total, alpha=1 / self.heads)
        return score if self.entries is None else score + self.entries(batch)


def _weights(parts: nn.ModuleDict) -> list[Tensor]:
    return [cast(Projection, part).weight for part in parts.values()]


class EntryScorer(nn.Module):
    """The part of an edge's score that comes from its own direction, type and columns."""

    def __init__(self, sizes: EdgeSizes, width: int) -> None:
        super().__init__()
        self.relation = nn.Parameter(torch.zeros(sizes.relations, width))
        self.values, self.out = nn.Linear(sizes.values, width), nn.Linear(width, 1, bias=False)

    def forward(self, batch: EgoBatch) -> Tensor:
        assert batch.edge_inputs is not None
        entries = batch.edge_inputs.into(batch.slots_within[-2])
        relation = self.relation.index_select(0, entries.group % len(self.relation))
        scores = self.out((self.values(describe(entries.values)) + relation).relu())[:, 0]
        return scores.new_zeros(len(batch.source)).index_add(0, entries.edge, scores)
