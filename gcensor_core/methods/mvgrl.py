"""MVGRL: Hassani and Khasahmadi 2020, Contrastive Multi-View Representation Learning on Graphs.

One encoder reads the edges and another a personalised-PageRank diffusion. Each view's nodes are
told from those with shuffled features, given the other view's mean. What differs from the paper:
- the diffusion is sparse: each node keeps its `top` entries;
- a batch takes the place of a sampled subgraph, and DGI's bilinear score that of the two heads;
- the diffusion's encoder is one GCN layer, whatever the other is.

Under `linear_probe` the embedding is the sum of both views, as in the paper. The diffusion's part
is stored for each node. Under `joint` only the encoder of the edges is served.
"""

from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from gcensor_core.data.algorithms.diffusion import diffusion
from gcensor_core.data.graph import Graph
from gcensor_core.ego import ops
from gcensor_core.ego.batch import INFERENCE_EGOS, EgoBatch
from gcensor_core.ego.gather import gather_rows
from gcensor_core.inference.inference import Inference
from gcensor_core.methods.auxiliary import Auxiliary, AuxiliaryConfig
from gcensor_core.methods.dgi import DgiConfig, make_infomax
from gcensor_core.nn.augment import shuffle_features
from gcensor_core.nn.classifier import Classifier, Mask
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.linear import Projection


class MvgrlConfig(AuxiliaryConfig):
    protocols = ("joint", "linear_probe")
    probe_defaults = DgiConfig.probe_defaults

    name: Literal["mvgrl"] = "mvgrl"
    teleport: float = Field(0.2, ge=0.01, lt=1)
    """PageRank's chance of returning to the node."""
    top: int = Field(64, ge=1, le=1024)
    """The entries that each node keeps of its diffusion."""

    @property
    def transductive(self) -> bool:
        return self.probing


class BothViews(Encoder):
    diffused: Tensor  # [nodes, hidden]

    def __init__(self, config: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        self.register_buffer("diffused", torch.zeros(sizes.nodes, config.hidden))

    def embed(self, batch: EgoBatch, mask: Mask = None) -> Tensor:
        local = super().embed(batch, mask)
        return local if self.training else local + self.diffused[batch.egos]


class Mvgrl(Auxiliary):
    Config = MvgrlConfig
    config: MvgrlConfig

    def __init__(self, config: MvgrlConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.project = Projection(sizes.features, encoder.hidden)
        self.bias, self.activation = nn.Parameter(torch.zeros(encoder.hidden)), nn.PReLU()
        self.infomax = make_infomax(encoder.hidden)

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Classifier:
        return (
            BothViews(config, sizes) if self.config.probing else super().make_encoder(config, sizes)
        )

    def prepare(self, graph: Graph) -> None:
        super().prepare(graph)
        self._diffusion = diffusion(graph, self.config.teleport, self.config.top)

    @torch.no_grad()
    def refresh(self, inference: Inference, egos: np.ndarray) -> None:
        if isinstance(self.encoder, BothViews):
            count = self.graph.num_nodes
            for nodes in np.split(np.arange(count), range(INFERENCE_EGOS, count, INFERENCE_EGOS)):
                self.encoder.diffused[nodes] = self._diffused(nodes)[0]

    def contrast(self, batch: EgoBatch) -> Tensor:
        local = [self.encoder.embed(b)[0] for b in (batch, shuffle_features(batch, self.graph))]
        diffused, score = self._diffused(batch.egos, with_shuffled=True), self.infomax
        one = score.loss(*local, score.summary(diffused[0]))
        return (one + score.loss(*diffused, score.summary(local[0]))) / 2

    def _diffused(self, egos: np.ndarray, with_shuffled: bool = False) -> list[Tensor]:
        """[egos, hidden]; then, if asked for, the same with shuffled features."""
        rows, like = self._diffusion[egos], self.bias
        nodes, columns = np.unique(rows.indices, return_inverse=True)
        z = self.project(gather_rows(self.graph.x, nodes, like.device, like.dtype))[0]
        places = [torch.from_numpy(a).to(z.device, torch.int64) for a in (rows.indptr, columns)]
        weight = torch.from_numpy(rows.data).to(z)[None]
        inputs = [z, z[torch.randperm(len(z), device=z.device)]] if with_shuffled else [z]
        sums = (ops.on(z).aggregate(z[None], weight, *places)[0] for z in inputs)
        return [self.activation(total + self.bias) for total in sums]
