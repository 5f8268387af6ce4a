"""The training baseline: `gcensor_paper` with a SAGE encoder, in ordinary PyG.

A batch is a `Batch` of ego-graphs, each with its own copy of its nodes' features, as
`NeighborLoader(disjoint=True)` would give. That loader needs a compiled extension, so the sampling
is written out here, and is left out of the time. It uses none of gcensor's code.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import degree, scatter

LAYERS, WIDTH, FANOUT, DROPOUT, HEADS = 2, 64, 64, 0.5, 4
SIZE_WEIGHT, CONTRAST_WEIGHT, MARGIN, TAU = 0.01, 0.3, 0.1, 0.1


def sample_ego_graphs(data: Data, egos: np.ndarray, rng: np.random.Generator) -> list[Data]:
    """Around each ego, up to FANOUT neighbours of each node, for LAYERS hops. The ego is node 0."""
    by_source, _ = EdgeIndex(data.edge_index, sparse_size=data.size()).sort_by("row")
    (indptr, neighbours), _ = by_source.get_csr()
    adjacency = np.split(neighbours.numpy(), indptr[1:-1].numpy())

    def around(ego: int) -> Data:
        position, sources, targets, expanded = {ego: 0}, [], [], 0
        for _ in range(LAYERS):
            for node in list(position)[expanded:]:
                known = adjacency[node]
                for other in rng.choice(known, min(FANOUT, len(known)), replace=False).tolist():
                    sources.append(position.setdefault(other, len(position)))
                    targets.append(expanded)
                expanded += 1
        return Data(
            edge_index=torch.tensor([sources, targets], dtype=torch.long),
            n_id=torch.tensor(list(position)),
            y=data.y[ego : ego + 1],
            num_nodes=len(position),
        )

    return [around(ego) for ego in egos.tolist()]


def landing_probabilities(batch: Batch) -> Tensor:
    """Eq. 2: the chance that a walk from the ego is at each node after 0 to LAYERS steps."""
    far, near = batch.edge_index
    walk = torch.zeros(LAYERS + 1, batch.num_nodes, device=far.device)
    walk[0, batch.ptr[:-1]] = 1
    choices = degree(near, batch.num_nodes).clamp(min=1)
    for step in range(LAYERS):
        walk[step + 1] = scatter((walk[step] / choices)[near], far, dim_size=batch.num_nodes)
    return walk.T


class Encoder(nn.Module):
    """GraphSAGE with a weight on each edge, which `SAGEConv` does not take.

    Each layer projects before it aggregates, so that no message is as wide as the features.
    """

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        inputs = [features] + [WIDTH] * (LAYERS - 1)
        self.linears = nn.ModuleList(nn.Linear(width, 2 * WIDTH) for width in inputs)
        self.conv = SimpleConv("sum", combine_root="sum")
        self.head = nn.Linear(WIDTH, classes)

    def forward(self, x: Tensor, batch: Batch, views: list[Tensor]) -> list[Tensor]:
        """The egos' log-probabilities under each view, which is a weight for each edge."""
        first, predictions = self.linears[0](x), []  # the same for every view
        for weight in views:
            count = 1 + scatter(weight, batch.edge_index[1], dim_size=len(x)).unsqueeze(1)
            hidden = self.layer(first, batch, weight, count)
            for linear in self.linears[1:]:
                hidden = self.layer(linear(hidden), batch, weight, count)
            predictions.append(F.log_softmax(self.head(hidden[batch.ptr[:-1]]), 1))
        return predictions

    def layer(self, projected: Tensor, batch: Batch, weight: Tensor, count: Tensor) -> Tensor:
        root, messages = projected.chunk(2, 1)
        mean = self.conv(messages, batch.edge_index, weight) / count
        return F.dropout(F.relu(root + mean), DROPOUT, self.training)


class Scorer(nn.Module):
    """Eqs. 3 and 4: the mean of HEADS small MLPs on an edge's ego, target and source."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.of_ego = nn.Linear(features + LAYERS + 1, WIDTH)
        self.of_ends = nn.Linear(features + LAYERS + 1, 2 * WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, 1)

    def forward(self, x: Tensor, batch: Batch) -> Tensor:
        inputs, (source, target) = torch.hstack([x, landing_probabilities(batch)]), batch.edge_index
        as_target, as_source = self.of_ends(inputs).chunk(2, 1)
        as_target = as_target + self.of_ego(inputs[batch.ptr[:-1]]).index_select(0, batch.batch)
        hidden = as_target.index_select(0, target) + as_source.index_select(0, source)
        return self.out(F.relu(hidden)).squeeze(1) / HEADS


def jensen_shannon(log_p: Tensor, log_q: Tensor) -> Tensor:
    log_mean = torch.stack([log_p, log_q]).logsumexp(0) - np.log(2)
    parts = (F.kl_div(log_mean, log, reduction="none", log_target=True) for log in (log_p, log_q))
    return sum(parts).sum(1) / 2


class PlainTrainer:
    def __init__(self, data: Data, classes: int, device: str) -> None:
        self.x = data.x.to(device)
        self.encoder = Encoder(data.num_features, classes).to(device)
        self.scorer = Scorer(data.num_features).to(device)
        parameters = [*self.encoder.parameters(), *self.scorer.parameters()]
        self.optimiser = torch.optim.AdamW(parameters, lr=0.01, fused=True)

    def step(self, ego_graphs: list[Data]) -> float:
        """The scorer learns from eq. 9, and the encoder from the rest of eq. 11."""
        batch = Batch.from_data_list(ego_graphs).to(self.x.device)
        x = self.x.index_select(0, batch.n_id)
        logits = self.scorer(x, batch)
        mask = torch.sigmoid(logits + torch.logit(torch.rand_like(logits), eps=1e-6))
        views = self.encoder(x, batch, [torch.ones_like(mask), mask, 1 - mask])
        on_whole, on_positive, on_negative = (F.nll_loss(view, batch.y) for view in views)
        near, far = (jensen_shannon(views[0], view) for view in views[1:])

        rank = F.relu(MARGIN + on_positive - on_negative)
        scorer_loss = on_positive + rank + SIZE_WEIGHT * torch.sigmoid(logits).mean()
        contrast = F.softplus((near - far) / TAU).mean()
        encoder_loss = on_whole + on_positive + CONTRAST_WEIGHT * contrast
        self.optimiser.zero_grad()
        scorer_loss.backward(inputs=list(self.scorer.parameters()), retain_graph=True)
        encoder_loss.backward(inputs=list(self.encoder.parameters()))
        self.optimiser.step()
        return encoder_loss.item()
