"""What was read from a user's files, and what became of it."""

from typing import Literal

from gcensor_core.answers.results import Answer

Kind = Literal["number", "boolean", "category", "date", "text", "vector", "tags"]


class Roles(Answer):
    """The columns that were used. Those of a table without a header are `column_1` and so on."""

    id: str | None = None
    label: str | None = None
    split: str | None = None
    time: str | None = None
    source: str | None = None
    target: str | None = None
    edge_type: str | None = None
    edge_time: str | None = None


class FeatureColumn(Answer):
    column: str
    kind: Kind
    missing: int
    """Nodes or edges without a value, those of types that lack the column among them."""
    width: int
    """The features that it gives."""


class LeftOut(Answer):
    column: str
    reason: str
    of: Literal["nodes", "edges"] = "nodes"


class TimeSpan(Answer):
    first: float | str
    """A number, or a date such as `2024-01-31`."""
    last: float | str
    missing: int
    """Edges without a time."""


class Hub(Answer):
    node: str
    degree: int


class Profile(Answer):
    nodes: int
    edges: int
    """The pairs of nodes that one edge or more joins."""
    features: int
    """The width of a model's input. Fewer training nodes may show fewer categories and words."""
    classes: int
    labelled: int
    warnings: list[str]
    columns: Roles
    feature_columns: list[FeatureColumn]
    """Empty where nodes have no columns, or their features came as a matrix."""
    left_out: list[LeftOut]
    edge_rows: int
    """The edges as listed: `edges` plus the dangling, repeated and self edges."""
    dangling_edges: int
    """With an end that is not a node."""
    repeated_edges: int
    """Between two nodes that were listed before, in either direction."""
    self_edges: int
    isolated_nodes: int
    hubs: int
    """Nodes with at least 50 neighbours and ten times the mean."""
    top_hubs: list[Hub]
    max_degree: int
    class_counts: dict[str, int]
    split_counts: dict[str, int] | None
    """Nodes in each part of the split that came with the data."""
    homophily: float | None
    """The share of edges between labelled nodes that join one class."""
    # The defaults are for profiles that were stored before edge data was kept.
    directed: bool = False
    direction: str = "Edges are undirected, because the release that read them kept no direction."
    """A sentence that says why."""
    parallel_edges: int = 0
    """Further edges from one source to one target, such as a second payment. All are kept."""
    node_types: dict[str, int] = {}
    """The nodes of each type, where each came as a table of its own."""
    edge_types: dict[str, int] = {}
    edge_columns: list[FeatureColumn] = []
    edge_times: TimeSpan | None = None
