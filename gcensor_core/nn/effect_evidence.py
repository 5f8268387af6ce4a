"""The part of an edge's score that says how much the encoder's own answer leans on the edge."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.kernels.devices import send
from gcensor_core.nn.classifier import Classifier, log_odds

GAIN = 2.0  # at first


class Sensitivity(NamedTuple):
    log_probabilities: Tensor  # [egos, classes] with every edge
    effect: Tensor  # [edges] the gradient of the ego's predicted log-odds for each direction


def sensitivity(encoder: Classifier, batch: EgoBatch) -> Sensitivity:
    """One pass forward and back on a disjoint batch, without dropout. No weight learns from it."""
    training = encoder.training
    if training:
        encoder.eval()
    with torch.enable_grad():
        mask = batch.walk.new_ones(len(batch.source), requires_grad=True)
        whole = encoder(batch, mask)
        (effect,) = torch.autograd.grad(log_odds(whole, encoder.labels(whole[0])).sum(), mask)
    if training:
        encoder.train()
    return Sensitivity(whole.detach()[0], effect)


class EffectEvidence(nn.Module):
    """Each edge's first-order effect, against the others of its ego and hop.

    It reads only the ego's own graph, in which the ego's label is hidden. The gain is positive, so
    more evidence always means a higher score.
    """

    def __init__(self) -> None:
        super().__init__()
        self.log_gain = nn.Parameter(torch.zeros(()))

    def forward(self, batch: EgoBatch, effect: Tensor) -> Tensor:
        """[edges]"""
        host, reverse = batch.host, batch.host_reverse
        other = send(np.where(reverse < 0, len(reverse), reverse), effect.device)
        effect = effect + F.pad(effect, (0, 1)).index_select(0, other)
        places = host.owner[host.target] * batch.hops + batch.host_hop
        group, sizes = send(places, effect.device), np.bincount(places, minlength=1).clip(1)
        squares = effect.new_zeros(len(sizes)).index_add(0, group, effect.square())
        scale = (squares / send(sizes, effect.device, effect.dtype) + 1e-12).rsqrt()
        return GAIN * self.log_gain.exp() * effect * scale.index_select(0, group)
