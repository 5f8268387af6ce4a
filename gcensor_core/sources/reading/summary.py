"""The profile of a graph that has been read, with the warnings that its shape calls for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcensor_core.answers.profile import FeatureColumn, Hub, LeftOut, Profile, Roles
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import PARTS
from gcensor_core.sources.reading.edges import NO_NODE
from gcensor_core.sources.reading.input_file import InputFile, counted, listing
from gcensor_core.sources.reading.leaks import leaking_columns

HUB_DEGREE, HUB_RATIO = 50, 10
RARE_BELOW, IMBALANCE = 3, 10


def summarise(
    file: InputFile,
    graph: Graph,
    listed: np.ndarray,
    roles: Roles,
    left_out: Sequence[LeftOut] = (),
) -> Profile:
    """`listed` holds the edges as the file has them, with NO_NODE for an unknown end."""
    found = (
        _features(file, graph)
        | _edges(file, graph, listed)
        | _degrees(file, graph)
        | _classes(file, graph)
    )
    return Profile(
        nodes=graph.num_nodes,
        edges=graph.num_edges,
        warnings=file.warnings,
        columns=roles,
        left_out=list(left_out),
        split_counts=_split_counts(file, graph),
        **found,
    )


def _features(file: InputFile, graph: Graph) -> dict[str, Any]:
    if graph.table is None:
        return {"features": graph.num_features, "feature_columns": []}
    transform = FeatureTransform.fit_default(graph)
    if transform.structure is not None:
        file.warn("The nodes have no features, so they get structural ones, made from degrees.")
    if leaks := leaking_columns(graph.table, graph.y):
        file.warn(
            f"The label may leak through {listing(leaks)}, which alone nearly gives it away. Put a "
            "column in ignore_columns if it is not known before the label is."
        )
    columns = [
        FeatureColumn(column=e.column, kind=e.format.kind, missing=cells.null_count, width=e.width)
        for e, cells in zip(transform.encodings, graph.table.columns, strict=True)
    ]
    return {"features": transform.width, "feature_columns": columns}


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
    if len(sizes) < 2:
        file.warn(
            f"The only class is {listing(sizes)}, and a model needs two. A blank label means "
            "unlabelled, not another class."
        )
    if rare := [name for name, size in sizes.items() if size < RARE_BELOW]:
        file.warn(f"Too few nodes to train, validate and test on in the class {listing(rare)}.")
    elif counts.max() >= IMBALANCE * counts.min():
        file.warn(
            f"The classes are imbalanced: {quoted(graph.classes[counts.argmin()])} has "
            f"{counts.min() / counts.sum():.1%} of the labels."
        )
    y = graph.y.astype(np.int32)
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
