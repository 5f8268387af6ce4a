"""`scorer: learned`: G-CENSOR's own scorer, which trains with the encoder on three views.

It differs from `gcensor_paper` in four ways; docs/methods.md gives the reasons.
- A keep budget replaces eq. 8, and the served scores are shifted until they meet it.
- The score has an evidence term: whether an edge's ends speak for the ego's predicted class.
- Unlabelled egos, with pseudo-labels, train the scorer and the encoder on the positive view.
- The served prediction may come from the positive view.
"""

import math
from copy import deepcopy
from types import SimpleNamespace
from typing import cast

import numpy as np
import torch
from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.inference.inference import Inference, Servable
from gcensor_core.methods.base import Loss
from gcensor_core.methods.counterfactual import ThreeViews
from gcensor_core.methods.gcensor.affinity import believed_affinity
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.methods.gcensor.self_training import SelfTraining
from gcensor_core.nn import losses
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.evidence import Evidence
from gcensor_core.nn.scorer import EdgeScorer

# The sample that places the cuts. It has fewer egos where their graphs are large.
CALIBRATION_EGOS, LEAST_EGOS, MOST_EDGES = 256, 32, 2**17


class LearnedScoring(SelfTraining):
    disjoint = True
    cut: Tensor  # [hops] the score at which an edge enters the served positive view
    _refreshed: Inference  # with the encoder as it was at the last `refresh`

    def __init__(self, config: GcensorConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.predicts_on_positive = config.predict_on == "positive"
        learned, shape = config.views == "learned", (config.scorer_heads, config.scorer_width)
        read = sizes if config.features else sizes._replace(features=0)
        self.scorer = EdgeScorer(read, encoder.layers, *shape, config.walk) if learned else None
        self.evidence = Evidence(sizes.classes) if learned and config.evidence else None
        # With known labels, a belief takes an ego-graph of its own, and there is no evidence.
        self._keeps_beliefs = not sizes.edges.labels
        self.register_buffer("cut", torch.zeros(encoder.layers))

    @torch.no_grad()
    def refresh(self, inference: Inference, egos: np.ndarray) -> None:
        # An outer node's belief needs hops that no batch holds, so it holds for a whole epoch.
        if self._keeps_beliefs and (self.evidence is not None or self.config.unlabelled):
            self._refreshed = self._frozen(inference)
        if self.evidence is not None:
            self.evidence.affinity.copy_(torch.from_numpy(believed_affinity(inference)))
        if self.scorer is not None:
            self._calibrate(inference, egos[:: math.ceil(len(egos) / CALIBRATION_EGOS)])

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        config, labelled = self.config, len(y)
        others = batch.egos[labelled:]
        score = self.scores(batch, self._believed(batch.nodes) if self.evidence else None)
        views = ThreeViews(self.encoder, batch, score, config.temperature)
        raw, positive, negative = (
            v[:labelled] for v in (views.raw, views.positive, views.negative)
        )
        terms = {
            "prediction": self.risk(raw, y),
            "sufficiency": self.risk(positive, y),
            "contrast": losses.contrast_loss(raw, positive, negative, config.tau),
        }
        total = config.prediction * terms["prediction"] + config.beta * terms["contrast"]
        total = total + config.sufficiency * terms["sufficiency"]

        if len(others):
            kept = self._keeps_beliefs
            beliefs = self._believed(others)[:, 0] if kept else self.beliefs_of(batch)[labelled:]
            belief, guess = beliefs.max(1)
            risks = self.risks(views.positive[labelled:], guess)
            terms["pseudo"] = (risks * (belief >= config.confidence)).mean()
            total, y = total + config.pseudo * terms["pseudo"], torch.cat([y, guess])
        if self.scorer is not None:
            risk, theta = self.risk(views.positive, y), score.sigmoid()
            terms["rank"] = losses.rank_loss(risk, self.risk(views.negative, y), config.margin)
            groups = batch.by_hop(theta) if config.budget == "per_hop" else [theta]
            terms["size"] = losses.budget_loss(groups, config.keep)
            rank = config.rank * terms["rank"]
            total = total + views.for_scorer(config.sufficiency * risk + rank) + rank.detach()
            total = total + config.alpha * terms["size"]
        return Loss(total, terms, views.stats)

    def scores(self, batch: EgoBatch, beliefs: Tensor | None) -> Tensor:
        """The logit of theta for each directed edge."""
        if self.scorer is None:
            odds = self.config.keep / (1 - self.config.keep)
            return batch.walk.new_full(batch.source.shape, math.log(odds))
        score = self.scorer(batch)
        return score if self.evidence is None else score + self.evidence(batch, beliefs)

    def served_scores(self, batch: EgoBatch, inference: Inference) -> Tensor | None:
        if self.scorer is None:
            return None
        # Both directions of an edge take the cut of its nearer end's hop.
        return self._uncut_scores(batch, inference) - self.cut[batch.host_hop]

    def _frozen(self, inference: Inference) -> Inference:
        """One whose beliefs stay as they are now. It scores all nodes if that is the cheaper."""
        loader = inference.loader
        if not inference.scores_all_nodes:
            read = self._labelled * (1 + self.config.unlabelled) * loader.reach  # in an epoch
            if read * loader.reach < loader.hops * len(loader.graph.indices):
                frozen = SimpleNamespace(encoder=deepcopy(self.encoder))
                return Inference(cast(Servable, frozen), loader)
        inference.beliefs(np.arange(loader.graph.num_nodes))
        return inference

    def _believed(self, nodes: np.ndarray) -> Tensor:
        return self._refreshed.beliefs(nodes).to(self.cut.device)

    def _uncut_scores(self, batch: EgoBatch, inference: Inference) -> Tensor:
        return self.scores(batch, inference.beliefs(batch.nodes) if self.evidence else None)

    def _calibrate(self, inference: Inference, egos: np.ndarray) -> None:
        """Place the cuts so that `keep` of these egos' edges reach a probability of 0.5.

        Two directions average 0.5 or more exactly when their scores average the cut or more.
        """
        sizes = inference.loader.edge_counts(egos).cumsum()
        found = [
            (edges.mean(self._uncut_scores(edges.batch, inference)), edges.hop)
            for edges in inference.ego_graphs(egos[: max(LEAST_EGOS, (sizes <= MOST_EDGES).sum())])
        ]
        score, hop = map(np.concatenate, zip(*found, strict=True))
        for index in range(len(self.cut)):
            group = score[hop == index + 1] if self.config.budget == "per_hop" else score
            self.cut[index] = np.quantile(group, 1 - self.config.keep) if len(group) else 0
