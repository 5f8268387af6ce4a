"""`scorer: gate`: it learns which edges the label depends on, and the encoder sees only those.

Every edge has a price. An edge is kept if the labels are predicted worse without it by more than
that, so the share of the edges that are kept comes from the data.
"""

from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import expit
from torch import Tensor

from gcensor_core.answers.rounding import rounded
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import THRESHOLD, EdgeScores, Inference
from gcensor_core.inference.support import along_paths, ordered_by_support
from gcensor_core.kernels.devices import send
from gcensor_core.methods.base import Loss, Method
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.linear import Projection
from gcensor_core.nn.losses import concrete_sample
from gcensor_core.nn.scorer import EdgeScorer

PRICE = 0.05  # of each hop's mean cross-entropy from the prior
PRIOR = 0.02  # the probability of an edge that is of no use; at 0, it could never open again
COLUMN_PRICE = 0.003  # of each feature that the scorer reads, so that it does not fit noise
OPEN_AT_FIRST = 1.0  # added to every score


class GateScoring(Method):
    disjoint = True
    predicts_on_positive = True

    def __init__(self, config: GcensorConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.scorer = EdgeScorer(sizes, encoder.layers, config.scorer_heads, config.scorer_width)

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        score, inward = self._scores(batch), _inward(batch)
        keep = concrete_sample(score, 1).index_select(0, send(inward, y.device))
        sufficiency = self.risk(self.encoder(batch, keep)[0], y)

        listed = send(inward == np.arange(len(score)), y.device, score.dtype)
        prior = torch.full_like(score, PRIOR)
        cost = F.binary_cross_entropy_with_logits(score, prior, listed, reduction="none")
        theta, size, stats = score.detach().sigmoid() * listed, sufficiency.new_zeros(()), {}
        for hop, parts in enumerate(zip(*map(batch.by_hop, (cost, theta, listed)), strict=True), 1):
            costs, thetas, count = (part.sum() for part in parts)
            size, stats[f"theta/hop{hop}"] = size + costs / count.clamp(1), thetas / count.clamp(1)
        weights = (cast(Projection, part).weight for part in self.scorer.features.values())
        columns = sum(weight.norm(dim=1).sum() for weight in weights)
        # Prices rise as the labels are learnt. Otherwise edges close before their use is found.
        mass = F.one_hot(y, self.encoder.classify.out_features).to(score.dtype).mean(0)
        mass = mass if self.class_weights is None else mass * self.class_weights
        guessing = mass.sum() * torch.special.entr(mass / mass.sum()).sum()
        learnt = (1 - sufficiency.detach() / guessing.clamp(1e-3)).clamp(0)
        total = sufficiency + learnt * (PRICE * size + COLUMN_PRICE * columns)
        return Loss(total, {"sufficiency": sufficiency, "size": size}, stats)

    def score_edges(self, edges: UndirectedEdges, inference: Inference) -> EdgeScores:
        openness = self.openness(edges)
        return ordered_by_support(self.encoder, edges, openness, openness >= THRESHOLD)

    def served_view(self, edges: UndirectedEdges, inference: Inference) -> np.ndarray:
        return self.openness(edges) >= THRESHOLD

    def openness(self, edges: UndirectedEdges) -> np.ndarray:
        """[edges] the gate's own probability, but no higher than that of the path to the ego."""
        batch = edges.batch
        score = self._scores(batch).index_select(0, send(_inward(batch), batch.walk.device))
        return rounded(along_paths(edges, expit(edges.mean(score)), np.minimum))

    def _scores(self, batch: EgoBatch) -> Tensor:
        return self.scorer(batch) + OPEN_AT_FIRST


def _inward(batch: EgoBatch) -> np.ndarray:
    """[edges] the direction of each edge that runs toward the ego, and that decides for both."""
    reverse = batch.host_reverse
    itself = (reverse < 0) | (batch.host.source > batch.host.target)
    return np.where(itself, np.arange(len(reverse)), reverse)
