from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gcensor_core import Graph
from gcensor_core.data.edge_table import pair_keys
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.ego import summaries
from gcensor_core.ego.summaries import EdgeSummaries
from support import payments_graph


def summed(graph):
    edges = graph.edge_table
    return EdgeSummaries.of(edges, EdgeTransform.fit(edges), graph.num_nodes)


def read(found, graph, nodes):
    """With a pair that the graph lacks, and a node that follows its own."""
    nodes = np.append(nodes, graph.num_nodes + 1)
    ends = graph.edge_index[:, np.isin(graph.edge_index[0], nodes)]
    keys = pair_keys(*np.hstack([ends, [nodes, nodes]]))
    return *found.entries(keys), found.totals(nodes, ends[:, :2])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("room", [10**9, 20_000, 100], ids=["all fit", "some fit", "none fits"])
def test_summing_up_nodes_as_they_are_read_gives_the_very_same_numbers(
    directed, room, monkeypatch, tmp_path
):
    graph = payments_graph(directed=directed)
    whole = summed(graph)
    for name, value in {"AT_ONCE": 0, "BLOCK": 500, "KEPT_BYTES": room}.items():
        monkeypatch.setattr(summaries, name, value)
    graph.save(tmp_path / "graph")
    on_demand, rng = summed(Graph.load(tmp_path / "graph")), np.random.default_rng(0)
    batches = [rng.permutation(graph.num_nodes)[:size] for size in (1, 5, 5, 12, 60, 3)]
    with ThreadPoolExecutor(3) as threads:
        found = list(threads.map(lambda nodes: read(on_demand, graph, nodes), batches))
    for nodes, parts in zip(batches, found, strict=True):
        assert all(map(np.array_equal, parts, read(whole, graph, nodes)))
    assert on_demand.nbytes <= room
