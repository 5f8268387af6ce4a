import numpy as np
import pyarrow as pa
import pytest
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import ToUndirected

from gcensor_core import Graph
from gcensor_core.base.errors import InputError

ENDS, Y = torch.tensor([[0, 0, 2, 3, 3], [1, 1, 1, 0, 2]]), torch.tensor([0, 1, 0, 1])
EDGE_DATA = {
    "edge_attr": torch.arange(10.0).reshape(5, 2) / 3,
    "edge_weight": torch.tensor([0.5, 2, 1, 1, 3]),
    "edge_type": torch.tensor([2, 10, 2, 2, 10]),
    "edge_time": torch.tensor([5, 6, 7, 8, 9]),
}


def shop():
    data = HeteroData()
    data["user"].update({"x": torch.eye(3), "y": torch.tensor([0, 1, 1])})
    data["user"].train_mask = torch.tensor([True, True, False])
    data["item"].update({"x": torch.tensor([[2.0], [3.0]]), "node_ids": ["pen", "ink"]})
    data["town"].num_nodes = 2
    data["user", "rates", "item"].update(
        {
            "edge_index": torch.tensor([[0, 0, 2], [1, 1, 0]]),
            "edge_attr": torch.tensor([[4.0], [5.0], [1.0]]),
            "time": torch.tensor([7, 8, 9]),
        }
    )
    data["user", "to", "user"].edge_index = torch.tensor([[1], [0]])
    data["user", "to", "user"].edge_attr = torch.tensor([[0.5, 0.25]])
    data["user", "to", "town"].edge_index = torch.tensor([[1], [1]])
    return data


def assert_round_trip(graph):
    data = graph.to_pyg()
    assert data.validate()
    assert Graph.from_pyg(data).fingerprint == graph.fingerprint


def test_edge_data_comes_back_as_it_was_given():
    graph = Graph.from_pyg(Data(x=torch.eye(4), edge_index=ENDS, y=Y, **EDGE_DATA))
    back = graph.to_pyg()
    assert graph.edge_table.directed and back.edge_index.equal(ENDS)
    assert {name: back[name].tolist() for name in EDGE_DATA} == {
        name: value.tolist() for name, value in EDGE_DATA.items()
    }
    assert graph.pairs_only().to_pyg().edge_attr is None


@pytest.mark.parametrize("directed", [None, True, False])
@pytest.mark.parametrize("names", [[], *([name] for name in EDGE_DATA), list(EDGE_DATA)])
@pytest.mark.parametrize("ends", [ENDS, ENDS.sort(0).values], ids=["any", "ascending"])
def test_a_round_trip_keeps_direction_repeats_and_edge_data(ends, names, directed):
    data = Data(edge_index=ends, y=Y, **{name: EDGE_DATA[name] for name in names})
    graph = Graph.from_pyg(data, directed=directed)
    assert graph.edge_table.directed == (ends is ENDS if directed is None else directed)
    assert len(graph.edge_table) == 5 and graph.to_pyg().x is None
    assert_round_trip(graph)


def test_named_types_and_columns_come_back():
    columns = pa.table({"amount": [163.3, None, 1, 2, 3], "place": [[1.0, 2.0], None] * 2 + [None]})
    arguments = {"edge_index": ENDS.numpy(), "x": np.eye(4), "y": Y.numpy()}
    graph = Graph.from_edges(**arguments, edge_type=[*"abbba"], edge_columns=columns)
    assert graph.to_pyg().edge_attr_names == ["amount", "place", "place"]
    assert_round_trip(graph)
    words = Graph.from_edges(**arguments, edge_columns=pa.table({"via": [*"xyxyx"]}))
    assert words.to_pyg().edge_attr.tolist() == [[1, 0], [0, 1]] * 2 + [[1, 0]]


def test_time_belongs_to_the_nodes_or_the_edges_by_its_length():
    of_nodes, of_edges = (
        Graph.from_pyg(Data(edge_index=ENDS, y=Y, time=torch.arange(count))) for count in (4, 5)
    )
    assert of_nodes.time.tolist() == [0, 1, 2, 3] and of_nodes.edge_table.time is None
    assert of_edges.time is None and of_edges.edge_table.time.tolist() == [0, 1, 2, 3, 4]


def test_each_type_of_node_has_its_own_ids_and_columns_and_a_flag():
    graph = Graph.from_pyg(shop())
    assert graph.ids == ("user:0", "user:1", "user:2", "item:pen", "item:ink", "town:0", "town:1")
    x = graph.pairs_only().to_pyg().x
    assert x[[0, 4, 6]].tolist() == [[1, 0, 0, 0, 1, 0, 0], [0, 0, 0, 3, 0, 1, 0], [0] * 6 + [1]]
    assert graph.y.tolist() == [0, 1, 1, -1, -1, -1, -1]
    assert graph.edge_table.types == ("rates", "user:to:town", "user:to:user")
    assert graph.edge_table.directed and graph.has_edge(0, 4) and graph.has_edge(1, 6)


def test_hetero_data_comes_back_as_it_was_given(tmp_path):
    data = shop()
    Graph.from_pyg(data).save(tmp_path / "graph")
    back = Graph.load(tmp_path / "graph").to_pyg()
    assert (back.node_types, set(back.edge_types)) == (data.node_types, set(data.edge_types))
    for key in ("x", "y", "edge_index", "edge_attr"):
        assert {k: v.tolist() for k, v in back.collect(key).items()} == {
            k: v.tolist() for k, v in data.collect(key).items()
        }
    assert back["rates"].edge_time.tolist() == [7, 8, 9] and back["town"].num_nodes == 2


@pytest.mark.parametrize("directed", [None, False])
@pytest.mark.parametrize("change", [lambda data: data, ToUndirected(merge=False)])
def test_a_round_trip_keeps_hetero_data(change, directed):
    assert_round_trip(Graph.from_pyg(change(shop()), directed=directed))


def test_a_type_of_node_without_times_or_labels_is_there_from_the_start():
    data = shop()
    data["user"].time = torch.tensor([6, 8, 9])
    assert Graph.from_pyg(data).node_times.tolist() == [6, 8, 9, 6, 6, 6, 6]


@pytest.mark.parametrize(
    ("store", "key", "value", "message"),
    [
        ("user", "y", None, "No type of node has a y"),
        ("item", "y", torch.tensor([0]), "for 1 and for 2 nodes"),
        ("rates", "edge_index", torch.tensor([[0, 0, 0], [0, 1, 2]]), "'item' must be from 0 to 1"),
        ("rates", "edge_attr", torch.ones(2, 1), "each of 3 edges"),
        ("rates", "edge_weight", torch.full((3,), torch.inf), "infinity"),
    ],
)
def test_unusable_hetero_data_is_refused(store, key, value, message):
    data = shop()
    setattr(data[store], key, value)
    with pytest.raises(InputError, match=message):
        Graph.from_pyg(data)
