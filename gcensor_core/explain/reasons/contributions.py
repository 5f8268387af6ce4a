"""Integrated gradients (Sundararajan, Taly and Yan, 2017) from typical values to a node's own.

A label is known or it is not, so it cannot move gradually. At the share t of the way, the result
is therefore t times that with the known labels plus 1 - t times that without, which is Owen's
(1972) form of the Shapley value.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.effects import EXACT_BUDGET
from gcensor_core.explain.reasons.blend import Blend
from gcensor_core.explain.reasons.typical import Places, Typical
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.masks import views_at_once
from gcensor_core.nn.block import Views
from gcensor_core.nn.classifier import log_odds

LEAST_STEPS, MOST_STEPS = 8, 128
TOLERANCE = 0.02  # of the error in their sum, as a share of the contributions' sizes
NOISE = 1e-6  # in log-odds; an input that is typical up to rounding contributes less


class Integral(NamedTuple):
    start: float  # the log-odds with typical values, on the same edges
    inputs: np.ndarray  # the fields of `Slopes` in a row, and then the known labels
    error: float  # the share of their sizes by which they were corrected, in order to add up


class Path:
    """The way from typical values to those of ego-graphs whose `served` edges are fixed.

    Where there are several, each figure is the mean over them.
    """

    def __init__(
        self,
        inference: Inference,
        edges: UndirectedEdges,
        served: np.ndarray,
        typical: Typical,
        places: Places,
        label: Tensor,
    ) -> None:
        self._inference, self._edges = inference, edges
        self._mask = edges.mask(served)[_by_ego(edges.batch)]
        self._typical, self._places, self._label = typical, places, label
        inputs = Views(edges.batch).edge_inputs
        self._has_labels = inputs.slot_labels is not None and bool(
            (inputs.slot_labels != UNLABELLED).any() or inputs.label_totals.any()
        )

    def integrate(self, most_steps: int = MOST_STEPS) -> Integral:
        """By the trapezoid rule, whose steps are halved until the sum is nearly right."""
        cost = len(self._mask) * self._inference.edge_cost * (1 + self._has_labels)
        steps, weights = LEAST_STEPS, np.r_[0.5, np.ones(LEAST_STEPS - 1), 0.5]
        total, values = self._slopes(np.linspace(0, 1, steps + 1), weights)
        start, rise = values[0], values[-1] - values[0]
        while True:
            inputs = np.where(np.abs(total) > NOISE * steps, total / steps, 0)
            gap, size = rise - inputs.sum(), max(np.abs(inputs).sum(), NOISE)
            error = abs(gap) / size if abs(gap) > NOISE * len(inputs) ** 0.5 else 0.0
            if error <= TOLERANCE or steps >= most_steps or 2 * steps * cost > EXACT_BUDGET:
                return Integral(float(start), inputs + gap * np.abs(inputs) / size, float(error))
            total += self._slopes((np.arange(steps) + 0.5) / steps, np.ones(steps))[0]
            steps *= 2

    def _slopes(self, progress: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sum of the slopes at these points of the way, and the log-odds at each."""
        labelled = np.array([True, False] if self._has_labels else [True])
        shares = np.stack([progress, 1 - progress]) if self._has_labels else np.ones((1, 1))
        points = np.broadcast_arrays(progress, labelled[:, None], weights * shares)
        columns = [column.flatten() for column in points]
        step = views_at_once(self._inference.method.encoder, self._edges, every_slot=True)
        parts = [
            self._pass(*(column[start : start + step] for column in columns))
            for start in range(0, len(columns[0]), step)
        ]
        values = np.concatenate([values for _, values in parts]).reshape(len(labelled), -1)
        of_labels = weights @ (values[0] - values[-1])
        return np.append(sum(slopes for slopes, _ in parts), of_labels), (shares * values).sum(0)

    @torch.enable_grad()
    def _pass(
        self, progress: np.ndarray, labelled: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point gets a copy of the ego-graphs, and all the copies share one batch."""
        egos = self._edges.batch.egos
        batch = self._inference.loader.batch(np.tile(egos, len(progress)))
        mask = self._mask.new_empty(len(batch.target))
        mask[_by_ego(batch)] = self._mask.repeat(len(progress))
        points = progress.repeat(len(egos)), labelled.repeat(len(egos))
        blend = Blend(Views(batch, mask), self._typical, self._places, *points)
        scores = blend.predict(self._inference.method.encoder)
        values = log_odds(scores, self._label.expand(scores.shape[1])).view(-1, len(egos)).mean(1)
        slopes = blend.slopes(values @ torch.from_numpy(weights))
        return np.concatenate(slopes), values.detach().numpy()


def _by_ego(batch: EgoBatch) -> np.ndarray:
    """The directed edges, one ego-graph after another."""
    return np.argsort(batch.host.owner[batch.host.target], kind="stable")
