"""What a predictor takes and returns. The REST API sends the same types as JSON."""

from numbers import Integral
from operator import not_
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gcensor_core.answers.prediction import Answer as Answer
from gcensor_core.answers.prediction import Prediction as Prediction
from gcensor_core.answers.reasons import Reasons
from gcensor_core.answers.verdict import Verdict
from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Part = Literal["train", "val", "test"]
PictureFormat = Literal["svg", "html", "graphml"]


def _digits(value: object) -> object:
    return str(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


NodeId = Annotated[str, BeforeValidator(_digits)]


class NewNode(Config):
    id: NodeId = Field(min_length=1)
    features: dict[str, Any] = {}
    """Raw values by column, as in the node table. A column left out is a missing value."""


class NewEdge(Config):
    """On a directed graph it runs from `source` to `target`."""

    source: NodeId
    target: NodeId
    type: Annotated[str | None, BeforeValidator(_digits)] = None
    """Required where the graph has several types of edge."""
    time: Any = Field(None, json_schema_extra={"type": ["number", "string", "null"]})
    """A number, or a date such as 2024-01-31. If it is left out, it is a missing value."""
    columns: dict[str, Any] = {}
    """Raw values by column, as in the edge table. A column left out is a missing value."""


def as_new_edge(edge: object) -> object:
    """A pair of ids stands for an edge with nothing but its ends."""
    if isinstance(edge, list | tuple) and len(edge) == 2:
        return dict(zip(("source", "target"), edge, strict=True))
    if not isinstance(edge, dict | NewEdge):
        raise InputError("", "Give a pair of node ids, or an object with `source` and `target`.")
    return edge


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


class EdgeRow(Answer):
    """One edge as it was listed. On a directed graph it runs from `source` to `target`."""

    source: str
    target: str
    type: str | None
    time: float | str | None
    """A number, or a date and time in UTC."""
    columns: dict[str, Any]
    """Raw values by column."""
    added: bool
    """Whether this request added it."""


class Edge(Answer):
    """A pair of joined nodes. The last four fields are left out where the graph lacks them."""

    source: str
    """The end farther from the node, whichever way the pair's rows run."""
    target: str
    hop: int
    """1 plus the nearer end's distance from the node."""
    probability: float | None
    """The scorer's belief that the edge is causal; null for a model without a scorer."""
    effect: float
    """How far the log-odds of `effect_class` fall when the edge is removed."""
    effect_exact: bool
    """False where `effect` is a first-order estimate."""
    view: Literal["positive", "negative"]
    connected: bool
    """Whether its view still joins the edge to the node."""
    direction: Literal["forward", "backward", "both"] | None = Field(None, exclude_if=not_)
    """Which way the rows run: `forward` is from `source` to `target`."""
    types: tuple[str, ...] = Field((), exclude_if=not_)
    """Those of all its rows, the commonest first."""
    rows_total: int | None = Field(None, exclude_if=not_)
    """The rows that join the pair, with any that this request added."""
    rows: tuple[EdgeRow, ...] = Field((), exclude_if=not_)
    """Up to ten of them: those added, then the latest of each direction and type."""

    def __hash__(self) -> int:
        return hash((self.source, self.target))


class Node(Answer):
    id: str
    distance: int
    """In hops from the explained node."""
    label: str | None
    """Its label in the dataset, if it has one."""
    label_is_input: bool = False
    """Whether this answer read the label. A trained model reads those of its training nodes, and
    an applied model all of them. Neither reads the explained node's own."""


class View(Answer):
    nodes: list[str]
    edges: list[tuple[str, str]]
    """Only those that the view still joins to the node."""
    prediction: Prediction


class FeaturesOnly(Answer):
    prediction: Prediction


class WhatIf(Answer):
    """The edits that took effect. The rest of the answer is for the graph that has them."""

    remove_edges: list[tuple[str, str]]
    add_edges: list[tuple[str, str]]
    new_nodes: list[str]
    real: Prediction | None
    """The prediction in the unchanged graph, or null for a new node."""


class ExplanationData(Answer):
    """An `Explanation` without its methods: what the pictures are drawn from."""

    node: str
    split: Part | None
    prediction: Prediction
    edges: list[Edge]
    """Each pair of joined nodes that can carry a message to the node, the most probable first."""
    edges_total: int
    """Their number before `top` trimmed the lists."""
    nodes: list[Node]
    """The node itself, then the ends of `edges` and of `left_out`."""
    positive_view: View
    negative_view: View
    features_only: FeaturesOnly
    verdict: Verdict | None = None
    """On the model's explanations. Unless it is `sound`, it leads `warnings` too."""
    truncated: bool
    """Whether some neighbourhood was sampled. The sample is fixed by node and model."""
    warnings: list[str]
    threshold: float = 0.5
    """The probability from which an edge is in the positive view."""
    effect_class: str = Field(default_factory=lambda fields: fields["prediction"].label)
    """The class that every `effect` concerns. A what-if keeps that of the real prediction."""
    neighbours: int = Field(default_factory=lambda fields: _own_edges(fields["edges"]))
    """How many nodes are joined to the node, after any edits, whether sampled or not."""
    left_out: list[Edge] = []
    """Those of the ten edges with the largest effects that `top` trimmed, the largest first."""
    what_if: WhatIf | None = None
    """Null unless the request changed the graph."""
    reasons: Reasons | None = None
    """Null unless they were asked for."""


def _own_edges(edges: list[Edge]) -> int:
    return sum(edge.hop == 1 for edge in edges)
