"""The terms of G-CENSOR's objective. Distributions are log-probabilities [egos, classes]."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def concrete_sample(score: Tensor, temperature: float) -> Tensor:
    """Appendix C: a soft draw from Bernoulli(sigmoid(score))."""
    return ((score + torch.rand_like(score).logit(1e-6)) / temperature).sigmoid()


def rank_loss(positive_risk: Tensor, negative_risk: Tensor, margin: float) -> Tensor:
    """Eq. 7: the negative views' risk should exceed the positive views' by the margin."""
    return (positive_risk - negative_risk + margin).relu()


def size_loss(theta: Tensor) -> Tensor:
    """Eq. 8: the mean probability of an edge, or 0 where there is none."""
    return theta.mean() if theta.numel() else theta.sum()


def budget_loss(theta_by_hop: Sequence[Tensor], share: float) -> Tensor:
    """The distance of each hop's mean probability from `share`, summed over hops with edges."""
    distances = [(size_loss(theta) - share).abs() * bool(len(theta)) for theta in theta_by_hop]
    return torch.stack(distances).sum()


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    """[egos], or [views, egos], in nats."""
    both = torch.stack([p.expand_as(q), q])
    with torch.no_grad():  # the terms of the gradient that pass through here cancel
        above_middle = (both - torch.logaddexp(p, q) + math.log(2)) / 2
    return (both.exp() * above_middle).sum((0, -1))


def contrast_loss(raw: Tensor, positive: Tensor, negative: Tensor, tau: float) -> Tensor:
    """Eq. 10, where a softmax over two similarities is a softplus of their difference."""
    near, far = jensen_shannon(raw, torch.stack([positive, negative]))
    return F.softplus((near - far) / tau).mean()
