"""What the two G-CENSOR methods share: their settings, and one pass over three views."""

import torch
from pydantic import Field
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.methods.base import MethodConfig
from gcensor_core.nn.block import Views
from gcensor_core.nn.classifier import Classifier
from gcensor_core.nn.losses import concrete_sample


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


class ThreeViews:
    """The log-probabilities on the raw graph and on sampled positive and negative views.

    Their gradients reach the encoder only. The scorer's go through `for_scorer`, so each learns
    from its own terms: an encoder that learnt from the rank term would learn to fail on the
    negative view.
    """

    def __init__(
        self, encoder: Classifier, batch: EgoBatch, score: Tensor, temperature: float
    ) -> None:
        self._keep = concrete_sample(score, temperature)
        self._mask = self._keep.detach().requires_grad_(score.requires_grad)
        views = Views.counterfactual(batch, self._mask)
        self.raw, self.positive, self.negative = encoder(batch, views)
        self.stats = {
            f"theta/hop{hop}": theta.mean()
            for hop, theta in enumerate(batch.by_hop(score.detach().sigmoid()), 1)
            if len(theta)
        }

    def for_scorer(self, objective: Tensor) -> Tensor:
        """Zero in value, and in gradient `objective` as a function of the scorer alone."""
        (to_mask,) = torch.autograd.grad(objective, self._mask, retain_graph=True)
        linear = self._keep @ to_mask
        return linear - linear.detach()
