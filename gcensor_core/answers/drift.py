"""How a newer graph differs from the one that a model's weights were trained on."""

from typing import TYPE_CHECKING, Literal

from gcensor_core.answers.results import Answer

if TYPE_CHECKING:
    import pandas as pd

Level = Literal["none", "moderate", "large"]
Source = Literal["nodes", "edges", "degrees", "predictions"]


class DriftBin(Answer):
    label: str
    """A range, a value, a category, or a name in brackets such as `(missing)`."""
    then: float
    """Its share in the graph that the weights were trained on."""
    now: float


class ColumnDrift(Answer):
    column: str
    of: Source
    score: float
    """`psi`, less what chance alone could give on samples of these sizes, and at least 0."""
    psi: float
    """The population stability index of the bins."""
    level: Level
    """By `score`: `moderate` from 0.1, and `large` from 0.25."""
    moved_on: bool
    """Whether these are dates that only got later. Then just their missing values are scored."""
    bins: list[DriftBin]
    """In the order to plot them."""
    summary: str


class Drift(Answer):
    level: Level
    """That of the worst column."""
    verdict: str
    trained_on: str
    """The dataset that "then" stands for."""
    nodes_then: int
    nodes_now: int
    columns: list[ColumnDrift]
    """The worst first. Of a wide matrix or a long vector, only the worst features are listed."""
    columns_total: int
    """All that were compared."""

    def to_frame(self) -> "pd.DataFrame":
        """A row for each column, without its bins."""
        import pandas as pd

        return pd.DataFrame(column.model_dump(exclude={"bins"}) for column in self.columns)
