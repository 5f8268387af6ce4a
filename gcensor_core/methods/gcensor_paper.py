"""G-CENSOR as published: graph contrastive learning with task-oriented counterfactual views.

Eqs. 1 to 11 and appendix C. Two things differ from the text:
- the encoder also learns from the positive view's NLL;
- an ego-graph holds only the edges that carry a message to the ego, not every induced one.
"""

from typing import Literal

from torch import Tensor

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.inference.inference import Inference
from gcensor_core.methods.base import Loss, Method
from gcensor_core.methods.counterfactual import CounterfactualConfig, ThreeViews
from gcensor_core.nn import losses
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.scorer import EdgeScorer


class GcensorPaperConfig(CounterfactualConfig):
    name: Literal["gcensor_paper"] = "gcensor_paper"


class GcensorPaper(Method):
    Config = GcensorPaperConfig
    disjoint = True
    config: GcensorPaperConfig

    def __init__(self, config: GcensorPaperConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__(config, encoder, sizes)
        shape = config.scorer_heads, config.scorer_width
        self.scorer = EdgeScorer(sizes, encoder.layers, *shape)

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        """Eq. 11 in value. In gradient the scorer follows eq. 9, and the encoder the rest."""
        config, score = self.config, self.scorer(batch)
        views = ThreeViews(self.encoder, batch, score, config.temperature)
        prediction, sufficiency = self.risk(views.raw, y), self.risk(views.positive, y)
        rank = losses.rank_loss(sufficiency, self.risk(views.negative, y), config.margin)
        size = losses.size_loss(score.sigmoid())
        contrast = losses.contrast_loss(views.raw, views.positive, views.negative, config.tau)

        encoder_loss = prediction + sufficiency + config.beta * contrast
        scorer_loss = views.for_scorer(sufficiency + rank) + rank.detach() + config.alpha * size
        terms = {
            "prediction": prediction,
            "sufficiency": sufficiency,
            "rank": rank,
            "size": size,
            "contrast": contrast,
        }
        return Loss(encoder_loss + scorer_loss, terms, views.stats)

    def served_scores(self, batch: EgoBatch, inference: Inference) -> Tensor:
        return self.scorer(batch)
