"""What each edge does for this model's prediction."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.explain.edges import UndirectedEdges
from gcensor_core.nn.encoder import Encoder

VIEW_BUDGET = 2**23  # numbers in one pass's largest tensor, which bounds memory at hubs


def log_odds(log_probabilities: Tensor, label: int) -> Tensor:
    others = log_probabilities.index_fill(-1, torch.tensor(label), -torch.inf)
    return log_probabilities[..., label] - others.logsumexp(-1)


def edge_effects(
    encoder: Encoder, batch: EgoBatch, edges: UndirectedEdges, label: int
) -> tuple[np.ndarray, np.ndarray]:
    """The fall in `label`'s log-odds without each edge, and whether that figure is exact.

    Each of the ego's own edges is removed in turn. The others share one gradient.
    """
    with torch.enable_grad():
        mask = batch.walk.new_ones(len(batch.source), requires_grad=True)
        whole = log_odds(encoder(batch, mask)[0, 0], label)
        (gradient,) = torch.autograd.grad(whole, mask)
    effect, exact = edges.total(gradient), edges.hop == 1

    own = np.flatnonzero(exact)
    per_view = max(batch.slots_within[-2] * encoder.config.hidden, len(batch.source))
    step = max(1, VIEW_BUDGET // per_view)
    with torch.no_grad():
        for start in range(0, len(own), step):
            removed = own[start : start + step]
            without = encoder(batch, edges.mask(np.arange(len(edges)) != removed[:, None]))
            effect[removed] = (whole - log_odds(without[:, 0], label)).numpy()
    return effect, exact
