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

    def __init__(self, features: int, hops: int, heads: int, width: int, walk: bool = True) -> None:
        """With 0 `features` it reads none, and without `walk` none of eq. 2's additions."""
        super().__init__()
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

        def by_row(part: str, hop: int) -> Tensor:
            if not self.features:
                return walk.new_zeros(batch.rows_within[hop], len(self.bias))
            return self.features[part](batch.x, batch.rows_within[hop]).squeeze(0)

        def by_slot(part: str, hop: int) -> Tensor:
            slots = batch.slots_within[hop]
            return by_row(part, hop).index_select(0, batch.row[:slots]) + (
                self.walk[part](walk[None], slots).squeeze(0)
            )

        at_ego, at_target = by_slot("ego", 0) + self.bias, by_slot("target", batch.hops - 1)
        total = ops.on(walk).edge_mlp(
            at_target + at_ego.index_select(0, batch.owner[: len(at_target)]),
            by_row("source", batch.hops),
            walk.index_select(0, batch.source),
            self.walk["source"].weight,
            self.out_weight,
            batch.indptr,
            batch.row.index_select(0, batch.source),
        )
        return total / self.heads + self.out_bias
