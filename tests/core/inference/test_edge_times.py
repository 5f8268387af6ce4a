"""A new edge's time is read, and every time is shown, as the graph's data had them."""

import numpy as np
import pytest
import torch
from torch_geometric.data import HeteroData

from gcensor_core import Graph, read_graph
from gcensor_core.base.errors import InputError
from gcensor_core.explain.rows import pair_details
from gcensor_core.inference.edge_reader import EdgeReader
from gcensor_core.inference.edits import Edits

DATES, MILLISECONDS = ["2024-01-01", "2024-01-02"], [1704067200000, 1704153600000]


def edited(graph, *added):
    return Edits(graph, EdgeReader(graph.edge_table, graph.edge_clock, None), add_edges=added)


@pytest.fixture
def read(tmp_path):
    def saved_and_loaded(time, node_times):
        nodes, edges = tmp_path / "nodes", tmp_path / "edges"
        nodes.write_text("id,time,label\na,{},x\nb,{},y\n".format(*node_times))
        edges.write_text(f"source;target;time\nb;a;{time}\n")
        read_graph(nodes, edges)[0].save(tmp_path / "graph")
        return Graph.load(tmp_path / "graph")

    return saved_and_loaded


@pytest.mark.parametrize("node_times", [DATES, MILLISECONDS], ids=["dates", "milliseconds"])
@pytest.mark.parametrize(
    ("written", "given", "shown"),
    [
        ("31/01/2024", "31/01/2024", "2024-01-31T00:00:00"),
        ("31/01/2024", "2024-01-31", "2024-01-31T00:00:00"),
        ("01/31/2024", 1706659200, "2024-01-31T00:00:00"),
        ("2024-01-31 09:30:00.25", "2024-01-31T10:30:00.25+01:00", "2024-01-31T09:30:00.250000"),
        ("1706659200123", 1706659200123, 1706659200123),
        ("1706659200", "1706659200", 1706659200),
        ("2,5", "2,5", 2.5),
        ("2,5", 2.5, 2.5),
    ],
)
def test_a_new_time_equals_the_files_and_both_are_shown_so(read, node_times, written, given, shown):
    graph = read(written, node_times)
    edits = edited(graph, {"source": "b", "target": "a", "time": given})
    assert edits.rows.time.tolist() == graph.edge_table.time.tolist()
    [details] = pair_details(edits, np.array([[0, 1]]))
    assert [row.time for row in details["rows"]] == [shown, shown]


@pytest.mark.parametrize(
    ("written", "given", "cure"),
    [
        ("31/01/2024", "01/31/2024", "date"),
        ("2024-01-31", 2024, "date"),
        ("2024-01-31", 1706659200123, "date"),
        ("1706659200123", "2024-01-31", "number"),
    ],
)
def test_a_time_on_another_clock_is_refused(read, written, given, cure):
    with pytest.raises(InputError, match=rf"add_edges\.0\.time: .* Give a {cure}"):
        edited(read(written, DATES), {"source": "b", "target": "a", "time": given})


def test_the_dates_of_a_hetero_data_stay_dates_whatever_their_year():
    data = HeteroData()
    data["user"].y = torch.tensor([0, 1])
    for relation in ("knows", "pays"):
        data["user", relation, "user"].edge_index = torch.tensor([[1], [0]])
    data["user", "pays", "user"].edge_time = np.array(["1960-05-01"], "M8[D]")
    [details] = pair_details(edited(Graph.from_pyg(data)), np.array([[0, 1]]))
    times = {row.type: row.time for row in details["rows"]}
    assert times == {"knows": None, "pays": "1960-05-01T00:00:00"}
