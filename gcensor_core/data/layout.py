"""Bringing a newer graph into the form that a trained model reads. Rows keep their order."""

from dataclasses import replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.data import overruling
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.features.matching import matched_table, named
from gcensor_core.data.features.schema import places_by_name
from gcensor_core.data.graph import Graph
from gcensor_core.data.guesses import Guesses, Listing
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.node_types import NodeType, labelled_types
from gcensor_core.data.times import epoch_unit

_UNITS = {1: "seconds", 1e3: "milliseconds", 1e6: "microseconds", 1e9: "nanoseconds"}
OTHER_UNIT = 100  # times by which typical times differ, at the least, in two units


class Layout(Config):
    """What a model expects of a graph, beyond what its transforms say."""

    features: int | None
    """The width of the matrix of features; null for a table of columns."""
    node_types: tuple[NodeType, ...]
    labelled_types: tuple[str, ...]
    edge_types: tuple[str, ...]
    edge_data: bool
    """Whether edges said more than which nodes are neighbours."""
    edge_time: float | None
    """The median."""
    listing: Listing | None = None

    @classmethod
    def of(cls, graph: Graph) -> Self:
        edges = graph.edge_table
        return cls(
            features=graph.num_features if graph.table is None else None,
            node_types=graph.node_types,
            labelled_types=labelled_types(graph.node_types, graph.y),
            edge_types=() if edges is None else edges.types,
            edge_data=edges is not None,
            edge_time=None if edges is None else _typical(edges.time),
            listing=graph.guesses.listing,
        )


def conformed(
    graph: Graph,
    layout: Layout,
    classes: tuple[str, ...],
    transform: FeatureTransform | None,
    edge_transform: EdgeTransform | None,
) -> tuple[Graph, list[str]]:
    """With the model's classes, columns and types, and warnings of what the model passes over."""
    warnings: list[str] = []
    if transform is not None:
        graph = overruling.without_false_label(graph, transform.encodings, warnings)
    graph = replace(graph, y=_labels(graph, classes), classes=classes)
    _require_known_types(graph, layout)
    if layout.features is not None:
        graph = _with_matrix(graph, layout)
    else:
        assert transform is not None
        graph = _with_columns(graph, transform, warnings)
    if edge_transform is not None:
        graph = replace(graph, edge_table=_edges(graph, layout, edge_transform, warnings))
    elif graph.edge_table is not None and not layout.edge_data:
        warnings.append(
            "The model was trained on plain edges, so it ignores these edges' directions, "
            "repeats, types, times and columns. Train a new model to use them."
        )
    return replace(graph, guesses=Guesses()), warnings


def _labels(graph: Graph, classes: tuple[str, ...]) -> np.ndarray:
    places = places_by_name(graph.classes, classes)
    present = np.unique(graph.y[graph.y != UNLABELLED])
    if new := [graph.classes[c] for c in present if places[c] < 0]:
        noun = "class" if len(new) == 1 else "classes"
        raise InputError(
            "graph",
            f"It has the new {noun} {named(new)}, and the model knows only {named(classes)}. "
            "Train a new model, or leave those nodes without a label.",
        )
    return np.append(places, UNLABELLED)[graph.y]


def _require_known_types(graph: Graph, layout: Layout) -> None:
    known = [kind.name for kind in layout.node_types]
    names = [kind.name for kind in graph.node_types]
    places = places_by_name(names, known)
    if known and (new := [name for name, place in zip(names, places, strict=True) if place < 0]):
        raise InputError(
            "graph",
            f"It has nodes of the new type {named(new)}, and the model knows only {named(known)}. "
            "Leave them out, or train a new model.",
        )


def _with_columns(graph: Graph, transform: FeatureTransform, warnings: list[str]) -> Graph:
    if graph.table is None:
        if any(encoding.width for encoding in transform.encodings):
            raise InputError(
                "graph",
                "Its features are a matrix without names, and the model reads the node columns "
                f"{named([encoding.column for encoding in transform.encodings])}. Give the nodes "
                "as a table.",
            )
        warnings.append("The model was trained without features, so it ignores those given.")
    encodings = transform.encodings if any(e.width for e in transform.encodings) else ()
    table = overruling.with_set_aside(graph.table, graph, "node", graph.num_nodes, encodings)
    table = matched_table(encodings, table, "node", warnings)
    return replace(graph, x=np.zeros((graph.num_nodes, 0), np.float32), table=table)


def _with_matrix(graph: Graph, layout: Layout) -> Graph:
    cure = "Compute them as before, or train a new model."
    if graph.table is not None:
        raise InputError(
            "graph",
            f"The model reads a matrix of {layout.features:,} features, and these nodes have a "
            "table of columns, or no features. Give them in the older data's format.",
        )
    then, now = layout.node_types, graph.node_types
    if len(then) < 2 or not now:
        if graph.num_features != layout.features:
            cause = (
                f"It has {graph.num_features:,} features, and the model reads {layout.features:,}."
            )
            raise InputError("graph", f"{cause} {cure}")
        return graph
    # Each type has its own block of columns, and after all blocks one column that flags it.
    places = places_by_name([kind.name for kind in now], [kind.name for kind in then])
    for kind, place in zip(now, places, strict=True):
        if kind.features != then[place].features:
            raise InputError(
                "graph",
                f"Nodes of the type {kind.name!r} have {kind.features} features, and the model "
                f"reads {then[place].features}. {cure}",
            )
    if np.array_equal(places, np.arange(len(then))):
        return graph
    starts = np.cumsum([0, *(kind.features or 0 for kind in then)])
    target = np.concatenate([np.arange(starts[place], starts[place + 1]) for place in places])
    own = sp.coo_array(graph.x[:, : len(target)])
    flags = starts[-1] + np.repeat(places, [kind.nodes for kind in now])
    rows = np.concatenate([own.row, np.arange(len(flags))])
    values = np.concatenate([own.data, np.ones(len(flags))])
    columns = np.concatenate([target[own.col], flags])
    x = sp.csr_array((values, (rows, columns)), (len(flags), layout.features))
    return replace(graph.with_features(x), feature_types=then)


def _edges(graph: Graph, layout: Layout, model: EdgeTransform, warnings: list[str]) -> EdgeTable:
    if not graph.num_edges:
        raise InputError("graph", "It has no edges, and the model reads them. Add the edges.")
    edges = graph.edge_table
    if edges is None:
        ends = graph.edge_index.astype(np.int32)
        edges = EdgeTable(np.ascontiguousarray(ends[:, ends[0] < ends[1]]), directed=False)
    if edges.directed != model.directed:
        now, then = ("directed", "undirected")[:: 1 if edges.directed else -1]
        if graph.guesses.listing is None:
            raise InputError(
                "graph",
                f"Its edges are {now}, and the model was trained on {then} ones. Read the data "
                f"with `directed` set to {str(model.directed).lower()}, or train a new model.",
            )
        edges = overruling.redirected(edges, graph, layout.listing)
        warnings.append(
            f"The edges are listed as if they were {now}, but the model reads them as {then}, "
            "like those that it was trained on."
        )
    if layout.edge_types:
        edges = overruling.with_single_type(edges, graph)
    if model.time is not None:
        _require_same_clock(_typical(edges.time), layout.edge_time)
    columns = overruling.with_set_aside(edges.columns, graph, "edge", len(edges), model.encodings)
    columns = matched_table(model.encodings, columns, "edge", warnings)
    edges = replace(edges, columns=columns if columns.num_columns else None)
    return _with_types(edges, layout.edge_types, model.pools_types, warnings)


def _with_types(
    edges: EdgeTable, known: tuple[str, ...], pools: bool, warnings: list[str]
) -> EdgeTable:
    if not known:
        if edges.type is not None:
            warnings.append("The model was trained on edges without types, so it ignores theirs.")
        return replace(edges, type=None, types=())
    if edges.type is None:
        raise InputError(
            "graph",
            f"Its edges have no types, and the model reads the types {named(known)}. Name their "
            "column in edge_type_column when you read the data.",
        )
    places = places_by_name(edges.types, known)
    if new := [name for name, place in zip(edges.types, places, strict=True) if place < 0]:
        cause = f"It has edges of the new type {named(new)}"
        if not pools:
            cure = "Leave them out, give them one of those types, or train a new model."
            raise InputError("graph", f"{cause}, and the model knows only {named(known)}. {cure}")
        warnings.append(f"{cause}, which the model reads as it does its rarest types.")
        places[places < 0] = len(known) + np.arange(len(new))
    return replace(edges, type=places.astype(np.int32)[edges.type], types=(*known, *new))


def _typical(time: np.ndarray | None) -> float | None:
    return None if time is None or np.isnan(time).all() else float(np.nanmedian(time))


def _require_same_clock(now: float | None, then: float | None) -> None:
    if then is None:
        return
    if now is None:
        raise InputError(
            "graph",
            "Its edges have no times, which the model reads. Name their column in "
            "edge_time_column when you read the data.",
        )
    units = [epoch_unit(np.array([time])) for time in (now, then)]
    low, high = sorted([abs(now), abs(then)])
    if units[0] != units[1] and high > OTHER_UNIT * low:
        new, old = (f"{_UNITS[unit]} since 1970" if unit else "plain numbers" for unit in units)
        raise InputError(
            "graph",
            f"Its edges' times are {new}, and the model was trained on {old}. A date counts as "
            "seconds. Write the times as in the older data, or train a new model.",
        )
