"""Message-passing layers in which a mask weights both the messages and their normaliser.

A weight of 0 therefore equals deleting the edge. A node's message to itself is never masked.
Every layer maps its input to [views, targets, width].
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gcensor_core.nn.block import Block
from gcensor_core.nn.linear import Input, Projection


class Sage(nn.Module):
    """GraphSAGE as in appendix B. Its mean includes the node: PyG's `SAGEConv` with self-loops."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.own, self.neighbour = Projection(inputs, width), Projection(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Input, block: Block) -> Tensor:
        z = self.neighbour(x)
        count = 1 + block.views.incoming[:, : block.targets, None]
        mean = (block.at_targets(z) + block.masked_sum(z)) / count
        return block.at_targets(self.own(x, block.own_rows) + self.bias) + mean


class Gin(nn.Module):
    """PyG's `GINConv` with a learnt epsilon and a two-layer MLP, whose first map runs early."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.project = Projection(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.out = nn.Linear(width, width)

    def forward(self, x: Input, block: Block) -> Tensor:
        z = self.project(x)
        own = (1 + self.epsilon) * block.at_targets(z) + self.bias
        return self.out((own + block.masked_sum(z)).relu())


class Gcn(nn.Module):
    """PyG's `GCNConv`. Degrees are those of the whole graph, even where edges were sampled."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.project = Projection(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Input, block: Block) -> Tensor:
        z = self.project(x)
        scale = (1 + block.views.degree).rsqrt()  # [views, slots]
        weight = block.mask * scale.index_select(1, block.source)
        own = scale[:, : block.targets, None]
        total = own * block.at_targets(z) + block.weighted_sum(z, weight.unsqueeze(2))
        return own * total + self.bias


class Gat(nn.Module):
    """PyG's `GATConv` with concatenated heads. The mask multiplies inside the softmax."""

    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__()
        self.project = Projection(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))
        self.to_source, self.to_target = (
            nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, width // heads)))
            for _ in range(2)
        )

    def forward(self, x: Input, block: Block) -> Tensor:
        z = self.project(x)
        own = block.at_targets(z).unflatten(2, self.to_source.shape)
        as_source = (z.unflatten(2, self.to_source.shape) * self.to_source).sum(3)
        as_target = (own * self.to_target).sum(3)  # [views, targets, heads]
        own_score = F.leaky_relu(block.at_targets(as_source) + as_target, 0.2)
        score = as_source.index_select(1, block.source_row)
        score = F.leaky_relu(score + as_target.index_select(1, block.target), 0.2)

        mask = block.mask.unsqueeze(2)
        target = block.target[None, :, None].expand(len(mask), -1, score.shape[2])
        with torch.no_grad():  # a deleted edge must not set the scale, or the rest could underflow
            present = torch.where(mask > 0, score, -torch.inf)
            top = own_score.expand(len(mask), -1, -1).scatter_reduce(1, target, present, "amax")
        # Only deleted edges can reach the cap, which keeps their 0 * exp finite.
        weight = mask * (score - top.gather(1, target)).clamp(max=20).exp()
        own_weight = (own_score - top).exp()
        total = block.weighted_sum(z, weight).unflatten(2, self.to_source.shape)
        total = total + own_weight.unsqueeze(3) * own
        return (total / own_weight.scatter_add(1, target, weight).unsqueeze(3)).flatten(
            2
        ) + self.bias
