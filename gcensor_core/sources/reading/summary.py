"""The profile of a graph that has been read, with the warnings that its shape calls for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gcensor_core.answers.profile import FeatureColumn, Hub, LeftOut, Profile, Roles, TimeSpan
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.features.schema import Encoding
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import PARTS
from gcensor_core.data.times import TWO_CLOCKS, on_one_clock
from gcensor_core.sources.reading.direction import is_directed
from gcensor_core.sources.reading.edges import NO_NODE
from gcensor_core.sources.reading.input_file import InputFile, counted, listing
from gcensor_core.sources.reading.leaks import leaking_columns, leaking_edge_columns

HUB_DEGREE, HUB_RATIO = 50, 10
RARE_BELOW, IMBALANCE = 3, 10


def summarise(
    file: InputFile,
    graph: Graph,
    listed: np.ndarray,
    direction: str,
    roles: Roles,
    left_out: Sequence[LeftOut] = (),
) -> Profile:
    """`listed` holds the edges as the file has them, with NO_NODE for an unknown end."""
    found = (
        _features(file, graph)
        | _edges(file, graph, listed)
        | _edge_data(file, graph)
        | _degrees(file, graph)
        | _classes(file, graph)
    )
    return Profile(
        nodes=graph.num_nodes,
        edges=graph.num_edges,
        warnings=file.warnings,
        columns=roles,
        directed=is_directed(graph),
        direction=direction,
        node_types={kind.name: kind.nodes for kind in graph.node_types},
        left_out=list(left_out),
        split_counts=_split_counts(file, graph),
        **found,
    )


def _features(file: InputFile, graph: Graph) -> dict[str, Any]:
    if graph.table is None:
        return {"features": graph.num_features, "feature_columns": []}
    encodings = FeatureTransform.fit_default(graph).encodings
    width = sum(encoding.width for encoding in encodings)
    if not width:
        file.warn(
            "The nodes have no features, so a model learns from edges and known labels alone."
        )
    _warn_of_leaks(file, listing(leaking_columns(graph.table, graph.y)))
    return {"features": width, "feature_columns": _columns(encodings, graph.table)}


def _columns(encodings: Sequence[Encoding], table: pa.Table) -> list[FeatureColumn]:
    return [
        FeatureColumn(column=e.column, kind=e.format.kind, missing=cells.null_count, width=e.width)
        for e, cells in zip(encodings, table.columns, strict=True)
    ]


def _warn_of_leaks(file: InputFile, columns: str) -> None:
    if columns:
        file.warn(
            f"The label may leak through {columns}, which alone nearly gives it away. Put a "
            "column in ignore_columns if it is not known before the label is."
        )


def _edge_data(file: InputFile, graph: Graph) -> dict[str, Any]:
    if (edges := graph.edge_table) is None:
        return {}
    found: dict[str, Any] = {"parallel_edges": (np.diff(edges.ends) == 0).all(0).sum()}
    if edges.type is not None:
        found["edge_types"] = dict(zip(edges.types, np.bincount(edges.type).tolist(), strict=True))
    if edges.columns is not None:
        found["edge_columns"] = _columns(EdgeTransform.fit(edges).encodings, edges.columns)
        leaks = listing(leaking_edge_columns(edges, graph.y))
        _warn_of_leaks(file, leaks and f"the edges' {leaks}")
    if edges.time is not None and not np.isnan(edges.time).all():
        span = map(graph.edge_clock.shown, (np.nanmin(edges.time), np.nanmax(edges.time)))
        first, last = (t.removesuffix("T00:00:00") if isinstance(t, str) else t for t in span)
        found["edge_times"] = TimeSpan(first=first, last=last, missing=np.isnan(edges.time).sum())
        if graph.time is not None and not on_one_clock(graph.time, edges.time):
            file.warn(TWO_CLOCKS)
    return found


def _edges(file: InputFile, graph: Graph, listed: np.ndarray) -> dict[str, Any]:
    joined = (listed != NO_NODE).all(0)
    kept = int((joined & (listed[0] != listed[1])).sum())
    loops, repeats = int(joined.sum()) - kept, kept - graph.num_edges
    if loops:
        file.warn(f"Left out {counted(loops, 'self-loop')}.")
    return {
        "edge_rows": len(joined),
        "dangling_edges": int((~joined).sum()),
        "repeated_edges": repeats,
        "self_edges": loops,
    }


def _degrees(file: InputFile, graph: Graph) -> dict[str, Any]:
    degrees = np.diff(graph.indptr)
    isolated = int((degrees == 0).sum())
    hubs = np.flatnonzero(degrees >= max(HUB_DEGREE, HUB_RATIO * degrees.mean()))
    largest = hubs[np.argsort(-degrees[hubs], kind="stable")[:5]]
    top = [Hub(node=graph.id_of(row), degree=degrees[row]) for row in largest]
    if not graph.num_edges:
        file.warn("The graph has no edges, so predictions rest on features alone.")
    elif isolated:
        file.warn(f"Found {counted(isolated, 'isolated node')}, with no edge to explain by.")
    if top:
        file.warn(
            f"Found {counted(len(hubs), 'hub')}, led by {quoted(top[0].node)} with "
            f"{top[0].degree:,} neighbours. Beyond train.fanout, neighbours are sampled."
        )
    return {
        "isolated_nodes": isolated,
        "hubs": len(hubs),
        "top_hubs": top,
        "max_degree": degrees.max(),
    }


def _classes(file: InputFile, graph: Graph) -> dict[str, Any]:
    counts = np.bincount(graph.y[graph.y != UNLABELLED], minlength=len(graph.classes))
    sizes = dict(zip(graph.classes, counts.tolist(), strict=True))
    if not sizes:
        file.warn(
            "No node has a label, so a model can be applied to this graph but not trained on it. "
            "If a column holds labels, name it in label_column."
        )
    elif len(sizes) == 1:
        file.warn(
            f"The only class is {listing(sizes)}, and training needs two. A blank label means "
            "unlabelled, not another class."
        )
    if rare := [name for name, size in sizes.items() if size < RARE_BELOW]:
        file.warn(f"Too few nodes to train, validate and test on in the class {listing(rare)}.")
    elif sizes and counts.max() >= IMBALANCE * counts.min():
        file.warn(
            f"The classes are imbalanced: {quoted(graph.classes[counts.argmin()])} has "
            f"{counts.min() / counts.sum():.1%} of the labels."
        )
    y = graph.y.astype(np.min_scalar_type(-len(sizes) - 1))  # as each edge gets a copy
    a, b = np.repeat(y, np.diff(graph.indptr)), y[graph.indices]
    known = (a != UNLABELLED) & (b != UNLABELLED)
    return {
        "classes": len(sizes),
        "labelled": counts.sum(),
        "class_counts": sizes,
        "homophily": ((a == b) & known).sum() / known.sum() if known.any() else None,
    }


def _split_counts(file: InputFile, graph: Graph) -> dict[str, int] | None:
    if graph.split is None:
        return None
    parts = {part: graph.split == index for index, part in enumerate(PARTS)}
    if empty := [part for part, mask in parts.items() if (graph.y[mask] == UNLABELLED).all()]:
        file.warn(f"The split has no labelled node in {listing(empty)}, so it cannot be used.")
    return {part: int(mask.sum()) for part, mask in parts.items()}
