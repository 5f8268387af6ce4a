"""Each loss against values worked out by hand or by SciPy."""

import math

import numpy as np
import pytest
import torch
from scipy.spatial.distance import jensenshannon
from scipy.special import expit, logit

from gcensor_core.nn import losses

T = torch.tensor


@pytest.mark.parametrize(
    ("positive", "negative", "loss"), [(0.7, 0.4, 0.4), (0.5, 0.55, 0.05), (0.2, 0.9, 0)]
)
def test_rank(positive, negative, loss):
    assert losses.rank_loss(T(positive), T(negative), 0.1).item() == pytest.approx(loss, abs=1e-6)


def test_size():
    assert losses.size_loss(T([0.1, 0.2, 0.9])).item() == pytest.approx(0.4)
    assert losses.size_loss(T([])).item() == 0


def test_the_budget_weighs_hops_equally_and_skips_empty_ones():
    hops = [T([0.9]), torch.full((1000,), 0.3), T([])]
    assert losses.budget_loss(hops, 0.4).item() == pytest.approx(0.5 + 0.1)


def test_jensen_shannon_is_log_2_between_opposites_and_stays_finite():
    p = T([[0.0, -1000.0]], requires_grad=True)
    divergence = losses.jensen_shannon(p, p.flip(1))
    divergence.backward()
    assert divergence.item() == pytest.approx(math.log(2))
    assert p.grad.isfinite().all()


def test_contrast_is_equation_10():
    raw, positive, negative = np.random.default_rng(0).dirichlet(np.ones(4), (3, 5))
    near, far = (
        np.exp((1 - jensenshannon(raw, v, axis=1) ** 2) / 0.15) for v in (positive, negative)
    )
    loss = losses.contrast_loss(*(T(view).log() for view in (raw, positive, negative)), 0.15)
    assert loss.item() == pytest.approx(-np.log(near / (near + far)).mean())


@pytest.mark.parametrize("temperature", [0.2, 1, 3])
@pytest.mark.parametrize("level", [0.2, 0.5, 0.9])
def test_samples_follow_the_concrete_distribution(temperature, level):
    draws = losses.concrete_sample(torch.full((50_000,), 0.8), temperature)
    above = expit(0.8 - temperature * logit(level))
    assert (draws > level).float().mean().item() == pytest.approx(above, abs=0.01)


def test_the_contrast_has_the_gradient_of_its_value():
    views = [torch.randn(5, 3, dtype=torch.float64).log_softmax(1).requires_grad_() for _ in "rpn"]
    assert torch.autograd.gradcheck(lambda *given: losses.contrast_loss(*given, 0.1), views)
