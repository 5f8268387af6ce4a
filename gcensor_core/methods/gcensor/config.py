"""The settings of `gcensor`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gcensor_core.base.errors import InputError
from gcensor_core.methods.counterfactual import CounterfactualConfig

Scorer = Literal["effect", "gate", "agreement", "learned"]
SELF_TRAINING = frozenset({"unlabelled", "pseudo", "confidence"})
# Of the settings, those that each scorer reads. `learned` reads them all.
READS: dict[Scorer, frozenset[str]] = {
    "effect": SELF_TRAINING,
    "agreement": SELF_TRAINING,
    "gate": frozenset({"predict_on", "scorer_heads", "scorer_width"}),
}


class GcensorConfig(CounterfactualConfig):
    name: Literal["gcensor"] = "gcensor"
    scorer: Scorer = "effect"
    """How edges get their probability. If it is left out, gcensor chooses it for the graph."""
    predict_on: Literal["raw", "positive"] = "raw"
    """The view that the served prediction comes from. `gate` always uses the positive one."""
    unlabelled: float = Field(1.0, ge=0, le=16)
    """Egos drawn from all nodes, for each labelled one. Their label is the model's prediction."""
    pseudo: float = Field(1.0, ge=0)
    """The weight of the loss on those pseudo-labels."""
    confidence: float = Field(0.9, ge=0, le=1)
    """The encoder learns only from pseudo-labels of at least this probability."""

    # The rest, and the settings of `gcensor_paper`, are for `scorer: learned` alone.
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

    @property
    def implied_scorer(self) -> Scorer | None:
        """The scorer that is stated, or that the other stated settings call for."""
        stated = self.model_fields_set - {"name", "protocol"}
        if "scorer" in stated:
            return self.scorer
        if self.predict_on == "positive":
            return "gate" if stated == {"predict_on"} else "learned"
        return "learned" if stated - SELF_TRAINING - {"predict_on"} else None

    @property
    def reads_predictions(self) -> bool:
        """Whether the scorer reads what the model predicts for other nodes."""
        learned = self.scorer == "learned" and self.views == "learned" and self.evidence
        return learned or self.scorer == "agreement"

    @model_validator(mode="after")
    def _check(self) -> Self:
        stated = self.model_fields_set
        if self.views == "random" and self.predict_on == "positive":
            raise InputError(
                "predict_on", "Random views have no positive view to serve. Use 'raw'."
            )
        # These two follow from what is stated, and count as not stated themselves.
        vars(self)["scorer"] = self.implied_scorer or self.scorer
        if self.scorer == "gate":
            if "predict_on" in stated and self.predict_on == "raw":
                raise InputError("predict_on", "A gate predicts on 'positive'. Leave this out.")
            vars(self)["predict_on"] = "positive"
        if self.scorer != "learned":
            for name in sorted(stated - READS[self.scorer] - {"name", "protocol", "scorer"}):
                if getattr(self, name) != GcensorConfig.model_fields[name].default:
                    cause = f"The scorer {self.scorer!r} does not read it."
                    raise InputError(name, f"{cause} Leave it out, or set scorer to 'learned'.")
        return self
