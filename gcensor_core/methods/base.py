"""What the training loop and the predictor need of a method."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gcensor_core.config import Config
from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.nn.encoder import Encoder, EncoderConfig


class MethodConfig(Config):
    name: str


@dataclass(frozen=True)
class Loss:
    total: Tensor  # what is minimised
    terms: dict[str, Tensor]  # its unweighted parts
    stats: dict[str, Tensor] = field(default_factory=dict)  # other figures worth a curve


class Method(nn.Module):
    """An encoder and a loss. It knows nothing of loops, files or logging.

    In evaluation mode every call is deterministic and changes nothing, so threads can share it.
    """

    Config: ClassVar[type[MethodConfig]]
    disjoint: ClassVar[bool] = False  # whether `loss` needs an ego-graph of its own for each ego
    uses_edges: ClassVar[bool] = True

    def __init__(
        self, config: MethodConfig, encoder: EncoderConfig, features: int, classes: int
    ) -> None:
        super().__init__()
        self.config = config
        self.encoder = self.make_encoder(encoder, features, classes)

    def make_encoder(self, config: EncoderConfig, features: int, classes: int) -> Encoder:
        return Encoder(config, features, classes)

    def start_epoch(self, loader: Loader) -> None:
        """Prepare what an epoch's steps share. Called in evaluation mode."""

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        raise NotImplementedError

    def edge_probabilities(self, batch: EgoBatch, loader: Loader) -> Tensor | None:
        """Theta for each directed edge of a disjoint batch, or None without a scorer."""
        return None

    @torch.no_grad()
    def predict(self, loader: Loader, nodes: np.ndarray) -> Tensor:
        """The served log-probabilities [nodes, classes] of distinct nodes."""
        return torch.cat([self.encoder(batch)[0] for batch in loader.shared_batches(nodes)])
