"""Message-passing layers in which a mask weights both the messages and their normaliser.

A weight of 0 therefore equals deleting the edge. A node's message to itself is never masked.
Every layer maps its input to [views, targets, width].
"""

import torch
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
        mean = self.neighbour.around(block.mean, x)
        return block.at_targets(self.own(x, block.own_rows) + self.bias) + mean


class Gin(nn.Module):
    """PyG's `GINConv` with a learnt epsilon and a two-layer MLP."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.project = Projection(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.out = nn.Linear(width, width)

    def forward(self, x: Input, block: Block) -> Tensor:
        def combine(z: Tensor) -> Tensor:
            return torch.addcmul(block.total(z), 1 + self.epsilon, block.at_targets(z))

        return self.out((self.project.around(combine, x) + self.bias).relu())


class Gcn(nn.Module):
    """PyG's `GCNConv`. Degrees are those of the whole graph, even where edges were sampled."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.project = Projection(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Input, block: Block) -> Tensor:
        scale = (1 + block.views.degree).rsqrt()  # [views, slots]
        weight = block.mask * scale.index_select(1, block.source)
        own = scale[:, : block.targets, None]

        def combine(z: Tensor) -> Tensor:
            return own * (own * block.at_targets(z) + block.total(z, weight))

        return self.project.around(combine, x) + self.bias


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
        z, heads = self.project(x), len(self.to_source)
        # One product gives every head's two scores: [width, 2 * heads], 0 outside a head's rows.
        vectors = torch.stack([self.to_source, self.to_target], 2)
        alone = torch.eye(heads, dtype=z.dtype, device=z.device)[:, None, None]
        scores = z @ (vectors.unsqueeze(3) * alone).view(-1, 2 * heads)
        mixed = block.attend(z.unflatten(2, (heads, -1)), scores.unflatten(2, (2, heads)))
        return mixed.flatten(2) + self.bias
