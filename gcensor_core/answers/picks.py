"""What a search for nodes and a request for suggestions return."""

from gcensor_core.answers.results import Answer, Part


class FoundNode(Answer):
    id: str
    label: str | None
    """Its label in the dataset, if it has one."""
    split: Part | None
    degree: int


class FoundNodes(Answer):
    classes: list[str]
    """The model's, in the order of a prediction's `probabilities`."""
    nodes: list[FoundNode]
    """The exact id first, then ids that start with the text, then those that hold it."""


class Suggestion(FoundNode):
    predicted: str
    probability: float
    """Of the predicted class."""


class Suggestions(Answer):
    classes: list[str]
    """The model's, in the order of a prediction's `probabilities`."""
    sampled: int
    """The validation nodes that were scored for the next three lists. No test node is."""
    confident: list[Suggestion]
    """Right and surest, with the classes taking turns."""
    uncertain: list[Suggestion]
    misclassified: list[Suggestion]
    """Wrong and surest, with the classes taking turns."""
    hubs: list[Suggestion]
    """Those with the most neighbours, in the whole graph."""
