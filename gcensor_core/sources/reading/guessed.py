"""Collects what was concluded from the tables' values alone, which a model may later overrule."""

from collections.abc import Iterator, Sequence

import numpy as np

from gcensor_core.data.features.schema import fold
from gcensor_core.data.graph import Graph
from gcensor_core.data.guesses import Guesses, Listing, SetAside
from gcensor_core.sources.reading import direction, names
from gcensor_core.sources.reading.edge_data import EdgeData
from gcensor_core.sources.reading.joining import shared_names
from gcensor_core.sources.reading.node_data import NodeData


def guesses_of(
    graph: Graph,
    nodes: Sequence[NodeData],
    edges: Sequence[EdgeData],
    listed: np.ndarray,
    reasons: Sequence[str],
) -> Guesses:
    """`listed` holds the edges as the files have them, and `reasons` those for their direction."""
    of_edges = [column for part in edges for column in part.set_aside]
    types = names.matching([column.column for column in of_edges], names.EDGE_TYPE)
    label = None if nodes[0].sheet.file.options.label_column else nodes[0].roles.get("label")
    return Guesses(
        set_aside=(*_of_nodes(nodes), *of_edges),
        label=None if label is None or names.key(label) in names.LABEL else label,
        edge_type=of_edges[types[0]].cells[0] if types else None,
        listing=_listing(graph, listed, set(reasons)),
    )


def _of_nodes(parts: Sequence[NodeData]) -> Iterator[SetAside]:
    """Under the names, and with the rows, that they would have in the joined table."""
    shared, first = shared_names(parts), 0
    for part in parts:
        for column in part.set_aside:
            name = column.column
            name = part.sheet.qualified(name) if fold(name) in shared else name
            rows = column.rows and tuple(first + row for row in column.rows)
            yield column.model_copy(update={"column": name, "rows": rows})
        first += len(part.ids)


def _listing(graph: Graph, listed: np.ndarray, reasons: set[str]) -> Listing | None:
    """None also where the graph no longer tells which way each row ran."""
    if reasons & {direction.STATED, direction.DECLARED}:
        return None
    if direction.is_directed(graph):
        return "one_way"
    if reasons == {direction.ASCENDING} and not graph.node_types:
        return "ascending"
    kept = graph.num_edges if graph.edge_table is None else len(graph.edge_table)
    rows = np.count_nonzero((listed >= 0).all(0) & (listed[0] != listed[1]))
    return "both_ways" if reasons == {direction.BOTH_WAYS} and rows == 2 * kept else None
