"""The counterfactual transformation module's edge scorer (eqs. 3 and 4)."""

import torch
from torch import Tensor, nn

from gcensor_core.ego import ops
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.nn.linear import Projection


class EdgeScorer(nn.Module):
    """The mean of `heads` one-hidden-layer MLPs on ego || target || source.

    The MLPs lie side by side in one layer. That layer is linear, so the concatenation becomes a
    sum of projections, each taken once for each distinct node.
    """

    def __init__(self, features: int, hops: int, heads: int, width: int, extras: int = 0) -> None:
        super().__init__()
        self.heads, hidden, walk = heads, heads * width, hops + 1
        self.ego, self.target, self.source = (Projection(features, hidden) for _ in range(3))
        self.ego_walk, self.target_walk = Projection(walk, hidden), Projection(walk, hidden)
        self.edge = Projection(walk + extras, hidden)  # the source's walk, then the extras
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.out_weight = nn.Parameter(torch.empty(hidden).uniform_(-1, 1) * width**-0.5)
        self.out_bias = nn.Parameter(torch.zeros(1))

    def forward(self, batch: EgoBatch, extra: Tensor | None = None) -> Tensor:
        """The logit of theta for each directed edge; `extra` [edges, extras] adds inputs."""
        egos, inner = batch.slots_within[0], batch.slots_within[-2]

        def term(project: Projection, walk: Projection, rows: int, slots: int) -> Tensor:
            features = project(batch.x, rows).squeeze(0).index_select(0, batch.row[:slots])
            return features + batch.walk[:slots] @ walk.weight

        at_ego = term(self.ego, self.ego_walk, batch.rows_within[0], egos) + self.bias
        at_target = term(self.target, self.target_walk, batch.rows_within[-2], inner)
        source_walk = batch.walk.index_select(0, batch.source)
        total = ops.on(at_ego).edge_mlp(
            at_target + at_ego.index_select(0, batch.owner[:inner]),
            self.source(batch.x).squeeze(0),
            source_walk if extra is None else torch.cat([source_walk, extra], 1),
            self.edge.weight,
            self.out_weight,
            batch.indptr,
            batch.row.index_select(0, batch.source),
        )
        return total / self.heads + self.out_bias
