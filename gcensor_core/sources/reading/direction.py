"""Whether edges have a direction, and why."""

from collections.abc import Sequence

import numpy as np

from gcensor_core.data.edge_table import ascending, both_ways
from gcensor_core.data.graph import Graph

STATED = "the option directed says so"
DECLARED = "the file says so"
BOTH_WAYS = "every edge is listed both ways"
ASCENDING = "each edge is listed from the lower id to the higher"
ONE_WAY = "some edges are listed one way only"
UNEQUAL = "edges are listed both ways, but with different data"


def find_direction(
    ends: np.ndarray, ids: Sequence[str] | None, undirected: np.ndarray | None
) -> tuple[np.ndarray, str]:
    """Flags on the rows that stand for both directions of an edge, and the reason.

    `undirected` is what the file declares. Without `ids`, the order of the ends says nothing.
    """
    nowhere = np.zeros(ends.shape[1], bool)
    if undirected is not None and undirected.all():
        return undirected, DECLARED
    if both_ways(ends):
        return nowhere, BOTH_WAYS
    if undirected is not None:
        return undirected, DECLARED
    return (~nowhere, ASCENDING) if ids is not None and ascending(ends, ids) else (nowhere, ONE_WAY)


def is_directed(graph: Graph) -> bool:
    return graph.edge_table is not None and graph.edge_table.directed


def sentence(graph: Graph, reasons: Sequence[str]) -> str:
    """For the profile, from the reason of each table."""
    if not graph.num_edges:
        return "There are no edges."
    found = list(dict.fromkeys(reasons))
    if not is_directed(graph):
        return f"Edges are undirected, because {' or '.join(found)}."
    cause = next((reason for reason in (STATED, ONE_WAY, DECLARED) if reason in found), UNEQUAL)
    rest = f" In a table where {ASCENDING}, each counts both ways." if ASCENDING in found else ""
    return f"Edges are directed, because {cause}.{rest}"
