"""A model's operating point: the probability from which a node is labelled with one class."""

from typing import TYPE_CHECKING, Literal

from gcensor_core.answers.results import Answer

if TYPE_CHECKING:
    import pandas as pd

Goal = Literal["precision", "recall", "share", "probability"]


class Rate(Answer):
    value: float
    """`count` divided by `total`."""
    low: float
    """With `high`, Wilson's 95% interval."""
    high: float
    count: int
    total: int


class Rates(Answer):
    """How a cut does on some labelled nodes."""

    precision: Rate | None
    """Of the flagged nodes, those that are of the class. Null if none is flagged."""
    recall: Rate | None
    """Of the nodes of the class, those that are flagged. Null if there is none."""
    share: Rate
    """Of these labelled nodes, those that are flagged."""


class Cut(Answer):
    """What a bundle keeps of a decision. It stays as it is when the bundle is applied."""

    label: str
    """The class that is flagged."""
    threshold: float
    """A node gets `label` exactly when its probability, as it is served, is at least this."""
    goal: Goal
    value: float
    """Of the goal."""
    validation: Rates | None
    """On the validation nodes that it was set on. Null if there were none."""


class OperatingPoint(Cut):
    test: Rates | None
    """On this version's test nodes. Null if it has none."""
    summary: str
    warnings: list[str]


class TradeOffPoint(Answer):
    threshold: float
    precision: float
    recall: float
    share: float
    """Of the validation nodes."""
    share_of_all: float
    """Of all nodes, which is what the goal `share` sets. On a large graph it is from a sample."""


class TradeOff(Answer):
    """What each threshold for one class would do on the validation nodes."""

    label: str
    nodes: int
    """The validation nodes."""
    positives: int
    """Those of them that are of the class. With none, there are no points."""
    points: list[TradeOffPoint]
    """From the highest threshold to the lowest; at most 200."""
    threshold: float | None
    """The model's own, if it has a cut for this class."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(dict, self.points), columns=list(TradeOffPoint.model_fields))


class RankedNode(Answer):
    id: str
    probability: float
    """Of the class that was asked for."""
    predicted: str
    """The label that it is served with."""
    degree: int


class TopNodes(Answer):
    """The nodes without a label that most probably are of one class."""

    label: str
    unlabelled: int
    """The nodes that were scored."""
    predicted: int
    """Those of them that are served with `label`."""
    nodes: list[RankedNode]
    """The most probable first."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(dict, self.nodes), columns=list(RankedNode.model_fields))
