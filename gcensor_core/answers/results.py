"""What a predictor takes and returns. The REST API sends the same types as JSON."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from gcensor_core.base.config import Config

if TYPE_CHECKING:
    import pandas as pd

Part = Literal["train", "val", "test"]
PictureFormat = Literal["svg", "html", "graphml"]
NodeId = Annotated[str, BeforeValidator(lambda node: str(node) if type(node) is int else node)]


class NewNode(Config):
    id: NodeId = Field(min_length=1)
    features: dict[str, Any] = {}
    """Raw values by column, as in the node table. A column left out is a missing value."""


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Prediction(Answer):
    label: str
    probabilities: dict[str, float]


class NodePrediction(Answer):
    node: str
    split: Part | None
    """Null for a node that is in no part, such as one without a label."""
    label: str
    probabilities: dict[str, float]


class Predictions(Answer):
    predictions: list[NodePrediction]
    """In the order asked for."""
    warnings: list[str]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each node, with the columns of a batch job's file."""
        import pandas as pd

        return pd.DataFrame(
            {"node": p.node, "split": p.split, "label": p.label}
            | {f"probability_{name}": share for name, share in p.probabilities.items()}
            for p in self.predictions
        )


class Edge(Answer):
    source: str
    """The end farther from the node."""
    target: str
    hop: int
    """1 plus the nearer end's distance from the node."""
    probability: float | None
    """The scorer's belief that the edge is causal; null for a model without a scorer."""
    effect: float
    """How far the log-odds of the predicted class fall when the edge is removed."""
    effect_exact: bool
    """False where `effect` is a first-order estimate."""
    view: Literal["positive", "negative"]
    connected: bool
    """Whether its view still joins the edge to the node."""


class Node(Answer):
    id: str
    distance: int
    """In hops from the explained node."""
    label: str | None
    """Its label in the dataset, if it has one. No prediction reads it."""


class View(Answer):
    nodes: list[str]
    edges: list[tuple[str, str]]
    """Only those that the view still joins to the node."""
    prediction: Prediction


class FeaturesOnly(Answer):
    prediction: Prediction


class ExplanationData(Answer):
    """An `Explanation` without its methods: what the pictures are drawn from."""

    node: str
    split: Part | None
    prediction: Prediction
    edges: list[Edge]
    """Each undirected edge that can carry a message to the node, the most probable first."""
    edges_total: int
    """Their number before `top` trimmed the lists."""
    nodes: list[Node]
    """The node itself, then the ends of the listed edges."""
    positive_view: View
    negative_view: View
    features_only: FeaturesOnly
    truncated: bool
    """Whether some neighbourhood was sampled. The sample is fixed by node and model."""
    warnings: list[str]
