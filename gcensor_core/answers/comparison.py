"""Two models on the same nodes: the *champion*, and the *challenger* that may replace it."""

from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from gcensor_core.answers.results import Answer

if TYPE_CHECKING:
    import pandas as pd

Side = Literal["champion", "challenger"]


class MetricDifference(Answer):
    metric: str
    champion: float
    challenger: float
    difference: float
    """The challenger's value less the champion's."""
    low: float
    """With `high`, the difference's 95% interval, from a paired bootstrap."""
    high: float
    better: Side | None
    """Null where the interval holds 0, or too few nodes are behind it."""


class SettingDifference(Answer):
    setting: str
    """A dotted setting of the spec, `trained_on` for the dataset, or `decision.threshold`."""
    champion: JsonValue
    challenger: JsonValue


class Comparison(Answer):
    verdict: str
    metric: str
    """The one that the verdict goes by."""
    better: Side | None
    nodes: int
    """The labelled nodes that neither model trained or validated on. With none, no metrics."""
    left_out: int
    """The other labelled nodes."""
    metrics: list[MetricDifference]
    """`metric` first, and those of single classes last."""
    settings: list[SettingDifference]
    warnings: list[str]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each metric."""
        import pandas as pd

        return pd.DataFrame(map(dict, self.metrics), columns=list(MetricDifference.model_fields))
