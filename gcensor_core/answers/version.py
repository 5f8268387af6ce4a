"""How one version of a model does on its own graph."""

from gcensor_core.answers.decision import OperatingPoint
from gcensor_core.answers.drift import Drift
from gcensor_core.answers.results import Answer


class VersionReport(Answer):
    test: dict[str, float]
    """The metrics of the test nodes; empty if there are none."""
    test_nodes: int
    """For an applied model, the labelled nodes that it never trained or validated on."""
    drift: Drift | None
    """Null for a model on the graph that it was trained on."""
    decision: OperatingPoint | None
    warnings: list[str]
    """Those of the decision among them."""
