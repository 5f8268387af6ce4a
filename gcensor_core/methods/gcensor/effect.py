"""`scorer: effect`: an edge is as probable as the model's own answer leans on it."""

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import THRESHOLD, Inference
from gcensor_core.inference.masks import under_masks
from gcensor_core.inference.support import along_paths, support
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.methods.gcensor.self_training import SelfTraining
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig

CUTS = np.arange(1, 5.1, 0.5)  # from a sixth of an ego's typical effect to twice that effect
EMPTY = 12.0  # a cut that no edge reaches
PRICE = 0.1  # of a view that holds all own edges, in probability of the true class


class EffectScoring(SelfTraining):
    cut: Tensor  # the support at which an own edge enters the positive view

    def __init__(self, config: GcensorConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.register_buffer("cut", torch.tensor(float(np.median(CUTS))))

    def edge_probabilities(self, edges: UndirectedEdges, inference: Inference) -> np.ndarray:
        return _probabilities(edges, support(self.encoder, edges), float(self.cut))

    def finish(self, inference: Inference, nodes: np.ndarray, edges_matter: bool) -> None:
        """Take the cut whose positive view beats its negative view by most, less its price.

        Each class counts alike, since the rare one is what a user wants explained.
        """
        if not edges_matter:
            self.cut.fill_(EMPTY)
            return
        y, worth = inference.loader.graph.y, []
        for edges in inference.ego_graphs(nodes):
            scores, egos, own = support(self.encoder, edges), edges.batch.egos, edges.hop == 1
            kept = np.stack([_probabilities(edges, scores, cut) >= THRESHOLD for cut in CUTS])
            views = under_masks(self.encoder, edges, np.vstack([kept, ~kept])).exp().cpu().numpy()
            positive, negative = np.split(views[:, np.arange(len(egos)), y[egos]], 2)
            count = np.array([np.bincount(edges.ego, own & view, len(egos)) for view in kept])
            share = count / np.bincount(edges.ego, own, len(egos)).clip(1)
            worth.append(positive - negative - PRICE * share)
        weights = 1 / np.bincount(y[nodes])[y[nodes]]
        self.cut.fill_(CUTS[(np.hstack(worth) @ weights).argmax()])


def _probabilities(edges: UndirectedEdges, scores: np.ndarray, cut: float) -> np.ndarray:
    return along_paths(edges, expit(scores - cut), np.multiply)
