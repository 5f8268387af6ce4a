"""A new node takes its type from its id."""

import numpy as np
import pytest
import torch
from torch_geometric.data import HeteroData

from gcensor_core import Graph, read_graph
from gcensor_core.base.errors import InputError
from gcensor_core.data.features import FeatureTransform
from gcensor_core.inference.edge_reader import EdgeReader
from gcensor_core.inference.edits import Edits
from gcensor_core.inference.inputs import featurised, new_features


def rows(graph, features_by_id):
    """Those of the new nodes, and those of the graph's own."""
    transform = None if graph.table is None else FeatureTransform.fit_default(graph)
    nodes = [{"id": node, "features": features} for node, features in features_by_id.items()]
    edits = Edits(graph, EdgeReader(graph.edge_table, graph.edge_clock, None), new_nodes=nodes)
    x = featurised(graph, transform).x
    return new_features(edits, transform), x if isinstance(x, np.ndarray) else x.toarray()


@pytest.fixture
def tables(tmp_path):
    files = {
        "User": "id,age,label\n1,30,x\n2,41,y\n",
        "item": "id,price\n1,2.5\n2,7\n",
        "rates": "user,item\n1,2\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    nodes = {name: tmp_path / name for name in ("User", "item")}
    return read_graph(nodes, {"rates": tmp_path / "rates"})[0]


def test_a_copy_of_a_tables_row_gets_its_features(tables):
    given = {"User:new": {"age": 41}, "item:new": {"price": 2.5, "Node_Type": "Item"}}
    new, stored = rows(tables, given)
    assert new.tolist() == stored[[1, 2]].tolist()


def test_a_copy_of_a_hetero_datas_node_gets_its_features():
    data = HeteroData()
    data["user"].update({"x": torch.tensor([[1.0, 2], [3, 4]]), "y": torch.tensor([0, 1])})
    data["item"].x, data["tag"].num_nodes = torch.tensor([[5.0]]), 1
    given = {"user:new": {"x": [3, 4]}, "item:new": {"0": 5}, "tag:new": {}}
    new, stored = rows(Graph.from_pyg(data), given)
    assert new.tolist() == stored[1:].tolist()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"new": {}}, "as in 'User:new'. The types are: User, item"),
        ({"User:new": {"node_type": "item"}}, "Leave node_type out"),
    ],
)
def test_a_missing_or_contradicted_type_is_refused(tables, given, message):
    with pytest.raises(InputError, match=message):
        rows(tables, given)
