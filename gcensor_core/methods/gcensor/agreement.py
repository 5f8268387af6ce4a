"""`scorer: agreement`: an edge is probable if both its ends are of classes that go with the ego's.

It is for labels that follow from a pattern of edges, where it finds that pattern.
"""

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor

from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import EdgeScores, Inference
from gcensor_core.inference.support import ordered_by_support
from gcensor_core.methods.gcensor.affinity import believed_affinity
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.methods.gcensor.self_training import SelfTraining
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig

SHARPNESS = 8.0  # a class that is a third more common near the ego's than elsewhere gives 0.9


class AgreementScoring(SelfTraining):
    affinity: Tensor  # [classes, classes]

    def __init__(self, config: GcensorConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.register_buffer("affinity", torch.zeros(sizes.classes, sizes.classes))

    def score_edges(self, edges: UndirectedEdges, inference: Inference) -> EdgeScores:
        batch = edges.batch
        beliefs = inference.beliefs(batch.nodes)[:, 0].cpu().numpy()[batch.host.row]
        wanted = self.affinity.cpu().numpy()[beliefs[: batch.slots_within[0]].argmax(1)]
        agreement = (beliefs * wanted[batch.host.owner]).sum(1).clip(0, 1)
        weaker = np.minimum(agreement[edges.far], agreement[edges.near])
        return ordered_by_support(self.encoder, edges, expit(SHARPNESS * logit(weaker)))

    def finish(self, inference: Inference, nodes: np.ndarray, edges_matter: bool) -> None:
        self.affinity.copy_(torch.from_numpy(believed_affinity(inference)))
