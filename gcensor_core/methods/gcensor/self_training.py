"""How the encoder learns when the scorer takes no part in training."""

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.methods.base import Loss, Method
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.nn.losses import concrete_sample

VIEW_SCORE = -0.4  # of every edge in a random view, which so keeps about 40% of their weight


class SelfTraining(Method):
    """It learns from the labels. With `unlabelled`, it also learns to give them, and its own
    confident predictions for other nodes, from a random view of the edges."""

    config: GcensorConfig

    def draw(
        self, loader: Loader, egos: np.ndarray, rng: np.random.Generator
    ) -> tuple[EgoBatch, Tensor]:
        """The labelled egos come first, and only they have an entry in `y`."""
        others = rng.integers(
            loader.graph.num_nodes, size=round(self.config.unlabelled * len(egos))
        )
        if not self.disjoint:  # a shared batch holds each ego once
            others = np.setdiff1d(others, egos)
        batch, y = super().draw(loader, np.concatenate([egos, others]), rng)
        return batch, y[: len(egos)]

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        if not self.config.unlabelled:
            prediction = self.risk(self.encoder(batch)[0], y)
            return Loss(prediction, {"prediction": prediction})
        keep = concrete_sample(batch.walk.new_full(batch.source.shape, VIEW_SCORE), 1)
        raw, view = self.encoder(batch, torch.stack([torch.ones_like(keep), keep]))
        terms = {"prediction": self.risk(raw[: len(y)], y), "view": self.risk(view[: len(y)], y)}
        total = terms["prediction"] + terms["view"]
        if len(view) > len(y):
            belief, guess = self.beliefs_of(batch)[len(y) :].max(1)
            risks = self.risks(view[len(y) :], guess)
            terms["pseudo"] = (risks * (belief >= self.config.confidence)).mean()
            total = total + self.config.pseudo * terms["pseudo"]
        return Loss(total, terms)

    @torch.no_grad()
    def beliefs_of(self, batch: EgoBatch) -> Tensor:
        """[egos, classes] the probabilities with every edge, and without dropout."""
        training = self.encoder.training
        beliefs = self.encoder.eval()(batch)[0].exp()
        self.encoder.train(training)
        return beliefs
