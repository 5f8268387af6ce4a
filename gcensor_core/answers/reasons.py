"""Why a node got its label, in terms of the user's columns and edges."""

from typing import Literal

from gcensor_core.answers.prediction import Answer, Prediction

Of = Literal["node", "neighbours", "edges"]
Kind = Literal["column", "edges", "labels", "count", "pattern", "other"]
Value = bool | int | float | str | None


class Column(Answer):
    column: str
    """Your column's name. For any other `kind`, a few words that say what the entry is."""
    of: Of
    """Whose column it is: the node's own, that of the nodes around it, or that of its edges."""
    kind: Kind = "column"
    """`edges` is a column of the neighbours' edges, `labels` their known labels, `count` a number
    of edges, `pattern` how the nodes are joined, and `other` a pool of small entries."""


class Contribution(Column):
    value: Value
    """The raw value. Over several neighbours or edges, their mean or the most telling category.
    Null where it is missing, or where no one value stands for the entry."""
    typical: Value = None
    """For a number, the same figure for training nodes."""
    contribution: float
    """In log-odds. Above 0 it speaks for the label, and below 0 against it."""


class Importance(Column):
    importance: float
    """The mean size of its contribution, in log-odds, over a sample of validation nodes."""


class Counterfactual(Answer):
    edges: list[tuple[str, str]]
    """Pairs of ids, as `remove_edges` takes them."""
    prediction: Prediction
    """What the model predicts without them."""


class Reasons(Answer):
    label: str
    """The served label, which every figure here concerns."""
    baseline: float
    """Its mean log-odds over a fixed sample of training nodes."""
    log_odds: float
    """Its log-odds for this node: `baseline` plus every contribution."""
    columns: list[Contribution]
    """The largest in size first, and the pooled entries last."""
    counterfactual: Counterfactual | None
    """The smallest set of edges found whose removal changes the label, or null."""
    summary: str
    """The answer, what speaks for and against it, and what would change it, in plain words."""
