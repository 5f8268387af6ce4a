"""G-CENSOR as published: graph contrastive learning with task-oriented counterfactual views.

Eqs. 1 to 11 and appendix C. Two things differ from the text:
- the encoder also learns from the positive view's NLL;
- an ego-graph holds only the edges that carry a message to the ego, not every induced one.
"""

from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.methods.base import Loss, Method, MethodConfig
from gcensor_core.nn import losses
from gcensor_core.nn.block import Views
from gcensor_core.nn.encoder import EncoderConfig
from gcensor_core.nn.scorer import EdgeScorer


class CounterfactualConfig(MethodConfig):
    alpha: float = Field(0.01, ge=0)
    """The weight of the size term (eq. 9)."""
    beta: float = Field(0.3, ge=0)
    """The weight of the contrastive term (eq. 11)."""
    margin: float = Field(0.1, ge=0)
    """The rank term's margin, delta (eq. 7)."""
    tau: float = Field(0.1, gt=0)
    """The contrastive temperature (eq. 10)."""
    temperature: float = Field(1.0, gt=0)
    """The concrete distribution's temperature, lambda (appendix C)."""
    scorer_heads: int = Field(4, ge=1, le=32)
    """The number of MLPs that the scorer averages, m (eq. 4)."""
    scorer_width: int = Field(16, ge=1, le=256)
    """The hidden width of each of them."""


class GcensorPaperConfig(CounterfactualConfig):
    name: Literal["gcensor_paper"] = "gcensor_paper"


class GcensorPaper(Method):
    Config: ClassVar[type[MethodConfig]] = GcensorPaperConfig
    disjoint = True
    config: CounterfactualConfig

    def __init__(
        self,
        config: CounterfactualConfig,
        encoder: EncoderConfig,
        features: int,
        classes: int,
        extras: int = 0,
    ) -> None:
        super().__init__(config, encoder, features, classes)
        self.scorer = EdgeScorer(
            features, encoder.layers, config.scorer_heads, config.scorer_width, extras
        )

    def training_scores(self, batch: EgoBatch) -> Tensor:
        return self.scorer(batch)

    def size_term(self, batch: EgoBatch, theta: Tensor) -> Tensor:
        return losses.size_loss(theta)

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        """Eq. 11 in value. In gradient the scorer follows eq. 9, and the encoder the rest.

        An encoder that learnt from the rank term would learn to fail on the negative view.
        """
        config, score = self.config, self.training_scores(batch)
        theta, keep = score.sigmoid(), losses.concrete_sample(score, config.temperature)
        mask = keep.detach().requires_grad_()
        raw, positive, negative = self.encoder(batch, Views.counterfactual(batch, mask))

        prediction, sufficiency = F.nll_loss(raw, y), F.nll_loss(positive, y)
        rank = losses.rank_loss(sufficiency, F.nll_loss(negative, y), config.margin)
        size = self.size_term(batch, theta)
        contrast = losses.contrast_loss(raw, positive, negative, config.tau)

        (to_mask,) = torch.autograd.grad(sufficiency + rank, mask, retain_graph=True)
        to_scorer = ((keep - keep.detach()) * to_mask).sum()  # worth 0, with that gradient
        encoder_loss = prediction + sufficiency + config.beta * contrast
        scorer_loss = to_scorer + rank.detach() + config.alpha * size
        return Loss(
            encoder_loss + scorer_loss,
            terms={
                "prediction": prediction,
                "sufficiency": sufficiency,
                "rank": rank,
                "size": size,
                "contrast": contrast,
            },
            stats={
                f"theta/hop{hop}": values.mean()
                for hop, values in enumerate(batch.by_hop(theta.detach()), 1)
                if len(values)
            },
        )

    def edge_probabilities(self, batch: EgoBatch, loader: Loader) -> Tensor:
        return self.scorer(batch).sigmoid()
