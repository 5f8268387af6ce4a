"""Under a time split, the graph as it was when a part's last node appeared."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gcensor_core.answers.results import Part
from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import SplitConfig, rows_in


def as_of(
    part: Part, graph: Graph, config: SplitConfig | None, split: np.ndarray
) -> tuple[Graph, np.ndarray]:
    """The graph on which a part is trained or judged, and the part's rows in that graph.

    A node without a time may be a later one, so only the test part sees it.
    """
    rows = rows_in(split, part)
    if part == "test" or config is None or config.kind != "time" or graph.time is None:
        return graph, rows
    present = np.flatnonzero(graph.time <= graph.time[rows].max())
    return _induced(graph, present), np.searchsorted(present, rows)


def _induced(graph: Graph, rows: np.ndarray) -> Graph:
    """What training reads of these nodes, numbered from 0."""
    links = np.ones(len(graph.indices), bool), graph.indices, graph.indptr
    kept = sp.csr_array(links, shape=(graph.num_nodes,) * 2)[rows][:, rows]
    kept.sort_indices()
    table = graph.table
    return replace(
        graph,
        indptr=kept.indptr.astype(np.int64),
        indices=kept.indices.astype(np.int32),
        x=graph.x[rows],
        y=graph.y[rows],
        table=table.take(rows) if table is not None and table.num_columns else table,
        ids=None,
        split=None,
        further_splits=None,
        time=None,
        causal_edges=None,
    )
