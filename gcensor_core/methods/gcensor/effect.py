"""`scorer: effect`: an edge is as probable as the model's own answer leans on it."""

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import THRESHOLD, EdgeScores, Inference
from gcensor_core.inference.masks import under_masks
from gcensor_core.inference.support import along_paths, support
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.methods.gcensor.self_training import SelfTraining
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig

OWN_CUTS = np.arange(1, 5.1, 0.5)  # from a sixth of an ego's typical effect to twice that effect
FAR_CUTS = np.array([1, 0, -1, -2, -3.0])  # below 0, a far edge need only not speak against it
EMPTY = 12.0  # a cut that no edge reaches
PRICE = 0.25  # of a view that holds all own or all far edges, as a share of the widest gap


class EffectScoring(SelfTraining):
    cut: Tensor  # [2] the support that gives an own edge, and a far one, a probability of 0.5

    def __init__(self, config: GcensorConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.register_buffer("cut", torch.ones(2))

    def score_edges(self, edges: UndirectedEdges, inference: Inference) -> EdgeScores:
        scores, gradient = support(self.encoder, edges)
        return EdgeScores(_probabilities(edges, scores, self.cut.cpu().numpy()), gradient)

    def finish(self, inference: Inference, nodes: np.ndarray, edges_matter: bool) -> None:
        """Take the cuts whose positive view beats its negative view by most, less its price."""
        cut = np.array([OWN_CUTS[0] if edges_matter else EMPTY, FAR_CUTS[0]])
        if edges_matter and len(nodes):
            supports: list[np.ndarray] = []
            for place, values in enumerate((OWN_CUTS, FAR_CUTS)[: inference.loader.hops]):
                cuts = np.where(np.arange(2) == place, values[:, None], cut)
                cut = cuts[self._worth(inference, nodes, cuts, supports).argmax()]
        self.cut.copy_(torch.from_numpy(cut))

    def _worth(
        self, inference: Inference, nodes: np.ndarray, cuts: np.ndarray, supports: list[np.ndarray]
    ) -> np.ndarray:
        """[cuts]. Each class counts alike, since the rare one is what a user wants explained.

        The first call fills `supports`, batch by batch. The batches are too large to keep.
        """
        y, gaps, shares = inference.loader.graph.y, [], []
        for index, edges in enumerate(inference.ego_graphs_for(nodes, 2 * len(OWN_CUTS))):
            if index == len(supports):
                supports.append(support(self.encoder, edges)[0])
            scores, egos, ego = supports[index], edges.batch.egos, edges.ego
            kept = np.stack([_probabilities(edges, scores, cut) >= THRESHOLD for cut in cuts])
            views = under_masks(self.encoder, edges, np.vstack([kept, ~kept])).exp().cpu().numpy()
            positive, negative = np.split(views[:, np.arange(len(egos)), y[egos]], 2)
            group = 2 * ego + (edges.hop > 1)
            part = 1 / np.bincount(group)[group]
            gaps.append(positive - negative)
            shares.append([np.bincount(ego[view], part[view], len(egos)) for view in kept])
        weights = 1 / np.bincount(y[nodes])[y[nodes]]
        gap, share = (np.average(np.hstack(found), 1, weights) for found in (gaps, shares))
        return gap - PRICE * abs(gap.max()) * share


def _probabilities(edges: UndirectedEdges, scores: np.ndarray, cut: np.ndarray) -> np.ndarray:
    return along_paths(edges, expit(scores - np.where(edges.hop == 1, *cut)), np.multiply)
