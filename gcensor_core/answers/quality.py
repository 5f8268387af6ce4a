"""A model's quality report: its own evidence that its explanations mean something."""

from gcensor_core.answers.results import Answer, Part
from gcensor_core.answers.verdict import Verdict

SHARES = (0.1, 0.25, 0.5, 0.75)  # of a node's own edges, rounded down but at least one
HOLD_AT, FLIP_AT = SHARES.index(0.25), SHARES.index(0.5)


class ScorerHealth(Answer):
    kept: list[float | None]
    """The share of each hop's edges in the positive view; null for a hop without edges."""
    spread: float
    """The standard deviation of the probabilities of nodes' own edges."""
    collapsed: bool
    """Whether that is the finding of the report's `verdict`."""


class HoldAndFlip(Answer):
    hold: list[float]
    """How often the prediction stays when only the top share of a node's own edges is kept."""
    flip: list[float]
    """How often it changes when that share is removed."""


class Faithfulness(Answer):
    nodes: int
    """How many were tested. Each has four or more edges."""
    shares: list[float]
    rankings: dict[str, HoldAndFlip]
    """By `probability`, where there is one, by `gradient`, and at `random`."""


class EdgeAuc(Answer):
    """Pooled over the listed edges of nodes that touch a ground-truth edge."""

    nodes: int
    probability: float | None
    effect: float
    """Of its absolute size."""
    low_degree: float
    """A control without a model: prefer edges whose ends have few neighbours."""
    nearness: float
    """A control without a model: prefer edges near the node."""


class Quality(Answer):
    part: Part
    verdict: Verdict | None = None
    """From validation nodes, whatever the part. Null for a model that uses no edges."""
    scorer: ScorerHealth | None
    """Null for a model without a scorer."""
    faithfulness: Faithfulness | None
    """Null where no node has four edges, or the model uses none."""
    edge_auc: EdgeAuc | None
    """Null without ground truth."""

    def metrics(self) -> dict[str, float]:
        """The headline figures. Plain `hold` and `flip` follow the order that /explain lists."""
        found: dict[str, float | None] = {}
        if self.scorer is not None:
            found |= {"kept": self.scorer.kept[0], "collapsed": self.scorer.collapsed}
        if self.faithfulness is not None:
            rankings = self.faithfulness.rankings
            named = {"": rankings.get("probability", rankings["gradient"])}
            named |= {f"_{name}": rankings[name] for name in ("gradient", "random")}
            for suffix, curves in named.items():
                found |= {
                    f"hold{suffix}": curves.hold[HOLD_AT],
                    f"flip{suffix}": curves.flip[FLIP_AT],
                }
        if self.edge_auc is not None:
            controls = self.edge_auc.model_dump(exclude={"nodes", "probability"})
            found |= {"edge_auc": self.edge_auc.probability}
            found |= {f"edge_auc_{name}": value for name, value in controls.items()}
        return {name: float(value) for name, value in found.items() if value is not None}
