"""The library's answers, each with the version that gave it."""

from gcensor_core.answers.comparison import Comparison
from gcensor_core.answers.decision import TopNodes, TradeOff
from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.picks import FoundNodes, Suggestions
from gcensor_core.answers.results import NodePrediction, Predictions


class ServedExplanation(Explanation):
    model: str
    """The version that answered."""


class ServedPrediction(NodePrediction):
    model: str


class ServedPredictions(Predictions):
    model: str


class ServedNodes(FoundNodes):
    model: str


class ServedSuggestions(Suggestions):
    model: str


class ServedTradeOff(TradeOff):
    model: str


class ServedTopNodes(TopNodes):
    model: str


class ServedComparison(Comparison):
    champion: str
    """`name/version`, as is `challenger`."""
    challenger: str
    dataset: str
    """The graph that both ran on."""
