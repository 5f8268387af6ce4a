"""AutoGCL: Yin et al. 2022, Automated Graph Contrastive Learning via Learnable View Generators.

Two generators each keep or drop every node of an ego-graph, by a hard Gumbel-softmax. They and the
encoder learn together: the raw graph and both views must give the label, two of the three are
contrasted, and the generators must disagree. What differs from the paper:
- as in the G-CENSOR paper (E.2), graphs are ego-graphs, and no features are masked;
- a graph's embedding is its ego's, which is never dropped;
- a generator has one GIN layer, and the three losses share one step on labelled egos.
"""

from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.auxiliary import AuxiliaryConfig, projection_head
from gcensor_core.methods.base import Loss, Method
from gcensor_core.nn.augment import keep_nodes
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.infonce import info_nce
from gcensor_core.nn.node_scorer import NodeScorer


class AutogclConfig(AuxiliaryConfig):
    name: Literal["autogcl"] = "autogcl"
    tau: float = Field(0.2, gt=0)
    """The contrastive temperature."""
    similarity: float = Field(1.0, ge=0)
    """The weight of the two generators' agreement."""
    generator: int = Field(32, ge=1, le=1024)
    """The width of each generator."""


class Autogcl(Method):
    Config = AutogclConfig
    disjoint = True
    config: AutogclConfig

    def __init__(self, config: AutogclConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.generators = nn.ModuleList(
            NodeScorer(sizes.features, config.generator, 2) for _ in range(2)
        )
        self.project = projection_head(encoder.hidden, encoder.hidden, nn.ReLU())

    def choices(self, batch: EgoBatch) -> Tensor:
        """[generators, slots, keep or drop], one-hot, with the soft sample's gradient."""
        return F.gumbel_softmax(torch.stack([g(batch) for g in self.generators]), hard=True)

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        config, choices = self.config, self.choices(batch)
        kept = F.pad(choices[..., 0], (0, 0, 1, 0), value=1)  # the raw graph comes first
        hidden = self.encoder.embed(batch, keep_nodes(batch, kept))
        a, b = self.project(hidden[torch.randperm(3)[:2].tolist()])
        risks = [self.risk(view, y) for view in self.encoder.log_probabilities(hidden)]
        terms = {
            "prediction": torch.stack(risks).mean(),
            "contrast": info_nce(a, b, config.tau),
            "similarity": F.cosine_similarity(choices[0].flatten(), choices[1].flatten(), dim=0),
        }
        total = terms["prediction"] + config.weight * terms["contrast"]
        total = total + config.similarity * terms["similarity"]
        return Loss(total, terms, {"kept": kept[1:].mean()})
