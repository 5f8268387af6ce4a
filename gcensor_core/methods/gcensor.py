"""G-CENSOR with what it takes for the edge probabilities to mean something.

It differs from `gcensor_paper` in four ways; docs/methods.md gives the reasons.
- A keep budget replaces eq. 8, and the served scores are shifted until they meet it.
- The score has an evidence term: whether an edge's ends speak for the ego's predicted class.
- Unlabelled egos, with pseudo-labels, train the scorer and the encoder on the positive view.
- The served prediction may come from the positive view.
"""

import math
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from gcensor_core.base.errors import InputError
from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.inference.inference import Inference
from gcensor_core.kernels.devices import send
from gcensor_core.methods.base import Loss, Method
from gcensor_core.methods.counterfactual import CounterfactualConfig, ThreeViews
from gcensor_core.nn import losses
from gcensor_core.nn.effect_evidence import EffectEvidence, sensitivity
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.evidence import Evidence, class_affinity
from gcensor_core.nn.scorer import EdgeScorer

# The sample that places the cuts. It has fewer egos where their graphs are large.
CALIBRATION_EGOS, LEAST_EGOS, MOST_EDGES = 256, 32, 2**17


class GcensorConfig(CounterfactualConfig):
    name: Literal["gcensor"] = "gcensor"
    predict_on: Literal["raw", "positive"] = "raw"
    """The view that the served prediction comes from."""
    keep: float = Field(0.4, gt=0, lt=1)
    """The share of edges that belong in the positive view."""
    budget: Literal["per_hop", "overall"] = "per_hop"
    """Whether `keep` holds in each hop, or over all edges together."""
    views: Literal["learned", "random"] = "learned"
    """`random` is the control: all the rest, but no scorer."""

    evidence: bool = True
    """A scorer input: whether an edge's ends speak for the ego's predicted class."""
    features: bool = True
    """A scorer input: the features of the ego and of the edge's ends."""
    walk: bool = True
    """A scorer input: the landing probabilities and the ego flag."""

    prediction: float = Field(1.0, ge=0)
    """The weight of the raw view's NLL (eq. 1)."""
    sufficiency: float = Field(1.0, ge=0)
    """The weight of the positive view's NLL (eq. 6)."""
    rank: float = Field(1.0, ge=0)
    """The weight of the rank term (eq. 7)."""
    alpha: float = Field(1.0, ge=0)
    """The weight of the keep budget."""
    beta: float = Field(0.1, ge=0)
    """The weight of the contrastive term (eq. 11)."""
    pseudo: float = Field(1.0, ge=0)
    """The weight of the positive view's NLL of pseudo-labels."""
    unlabelled: float = Field(1.0, ge=0, le=16)
    """Egos drawn from all nodes, for each labelled one. Their label is the model's prediction."""
    confidence: float = Field(0.9, ge=0, le=1)
    """The encoder learns only from pseudo-labels of at least this probability."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.views == "random" and self.predict_on == "positive":
            raise InputError(
                "predict_on", "Random views have no positive view to serve. Use 'raw'."
            )
        return self


class Gcensor(Method):
    Config = GcensorConfig
    disjoint = True
    config: GcensorConfig
    cut: Tensor  # [hops] the score at which an edge enters the served positive view
    _beliefs: Tensor  # [nodes, 2, classes] as of the last `refresh`

    def __init__(self, config: GcensorConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        self.predicts_on_positive = config.predict_on == "positive"
        learned, shape = config.views == "learned", (config.scorer_heads, config.scorer_width)
        read = sizes if config.features else sizes._replace(features=0)
        self.scorer = EdgeScorer(read, encoder.layers, *shape, config.walk) if learned else None
        # A neighbour's belief would carry the ego's own label back to it.
        self._keeps_beliefs = not sizes.edges.labels
        self.evidence: Evidence | EffectEvidence | None = None
        if learned and config.evidence:
            self.evidence = Evidence(sizes.classes) if self._keeps_beliefs else EffectEvidence()
        self.register_buffer("cut", torch.zeros(encoder.layers))
        self.register_buffer("_beliefs", torch.empty(0), persistent=False)

    @torch.no_grad()
    def refresh(self, inference: Inference, egos: np.ndarray) -> None:
        graph = inference.loader.graph
        # An outer node's belief needs hops that no batch holds, so all are taken once an epoch.
        if self._keeps_beliefs and (self.evidence is not None or self.config.unlabelled):
            self._beliefs = inference.beliefs(np.arange(graph.num_nodes))
        if isinstance(self.evidence, Evidence):
            affinity = class_affinity(graph, self._beliefs[:, 0].cpu().numpy(), len(self.cut))
            self.evidence.affinity.copy_(torch.from_numpy(affinity))
        if self.scorer is not None:
            self._calibrate(inference, egos[:: math.ceil(len(egos) / CALIBRATION_EGOS)])

    def draw(
        self, loader: Loader, egos: np.ndarray, rng: np.random.Generator
    ) -> tuple[EgoBatch, Tensor]:
        """The labelled egos come first, and only they have an entry in `y`."""
        count = round(self.config.unlabelled * len(egos))
        others = rng.integers(loader.graph.num_nodes, size=count)
        batch, y = super().draw(loader, np.concatenate([egos, others]), rng)
        return batch, y[: len(egos)]

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        config, labelled = self.config, len(y)
        others, measured = batch.egos[labelled:], None
        if not self._keeps_beliefs and (self.evidence or len(others)):
            measured = sensitivity(self.encoder, batch)
        if measured is not None:
            score = self.scores(batch, measured.effect)
        else:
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
            if measured is None:
                belief, guess = self._believed(others)[:, 0].max(1)
            else:
                belief, guess = measured.log_probabilities[labelled:].exp().max(1)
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

    def scores(self, batch: EgoBatch, facts: Tensor | None) -> Tensor:
        """The logit of theta for each directed edge. `facts` are what the evidence reads."""
        if self.scorer is None:
            odds = self.config.keep / (1 - self.config.keep)
            return batch.walk.new_full(batch.source.shape, math.log(odds))
        score = self.scorer(batch)
        return score if self.evidence is None else score + self.evidence(batch, facts)

    def served_scores(self, batch: EgoBatch, inference: Inference) -> Tensor | None:
        if self.scorer is None:
            return None
        # Both directions of an edge take the cut of its nearer end's hop.
        return self._uncut_scores(batch, inference) - self.cut[batch.host_hop]

    def _believed(self, nodes: np.ndarray) -> Tensor:
        return self._beliefs.index_select(0, send(nodes, self._beliefs.device))

    def _uncut_scores(self, batch: EgoBatch, inference: Inference) -> Tensor:
        if isinstance(self.evidence, EffectEvidence):
            return self.scores(batch, sensitivity(self.encoder, batch).effect)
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
