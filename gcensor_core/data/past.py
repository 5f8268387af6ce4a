"""Under a time split, the graph as it was when a part's last node appeared."""

from dataclasses import replace

import numpy as np

from gcensor_core.answers.results import Part
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.graph import Graph, pair_matrix
from gcensor_core.data.node_types import spans
from gcensor_core.data.splits import SplitConfig, rows_in


def as_of(
    part: Part, graph: Graph, config: SplitConfig | None, split: np.ndarray
) -> tuple[Graph, np.ndarray]:
    """The graph on which a part is trained or judged, and the split of that graph's nodes.

    A node or an edge without a time may be a later one, so only the test part sees it.
    """
    if part == "test" or config is None or config.kind != "time" or graph.node_times is None:
        return graph, split
    last = graph.node_times[rows_in(split, part)].max()
    present = np.flatnonzero(graph.node_times <= last)
    return _induced(graph, present, last), split[present]


def _induced(graph: Graph, rows: np.ndarray, last: float) -> Graph:
    """What training reads of these nodes, numbered from 0, and of their edges until `last`."""
    edges, table = graph.edge_table, graph.table
    number = np.full(graph.num_nodes, -1, np.int32)
    number[rows] = np.arange(len(rows))
    ends = number[graph.edge_index if edges is None else edges.ends]
    kept = (ends >= 0).all(0)
    if edges is not None:
        kept &= _until(edges, last)
        edges = replace(edges, ends=ends).take(np.flatnonzero(kept))
    pairs = pair_matrix(ends[:, kept], len(rows))
    types = [
        kind._replace(nodes=int((number[own] >= 0).sum())) for kind, own in spans(graph.node_types)
    ]
    return replace(
        graph,
        indptr=pairs.indptr.astype(np.int64),
        indices=pairs.indices.astype(np.int32),
        edge_table=edges,
        x=graph.x[rows],
        y=graph.y[rows],
        table=table.take(rows) if table is not None and table.num_columns else table,
        node_types=tuple(types),
        ids=None,
        split=None,
        further_splits=None,
        time=None,
        causal_edges=None,
    )


def _until(edges: EdgeTable, last: float) -> np.ndarray:
    """Flags on the rows. A type of edge that never has a time is as old as its ends."""
    if edges.time is None:
        return np.ones(len(edges), bool)
    return (edges.time <= last) | ~edges.of_dated_type()
