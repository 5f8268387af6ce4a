import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from gcensor_core import Graph
from gcensor_core.base.errors import InputError, NotFoundError
from support import neighbours, small_graph

GOOD = {"edge_index": [[0, 1], [1, 2]], "x": np.eye(3), "y": [0, 1, -1]}


def test_each_pair_is_indexed_once_both_ways_and_without_loops():
    graph = Graph.from_edges([[0, 1, 0, 2, 2], [1, 0, 1, 2, 0]], np.eye(4), [0, 1, 0, 1])
    assert graph.num_edges == 2
    assert [neighbours(graph, node) for node in range(4)] == [[1, 2], [0], [0], []]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("edge_index", [[0], [3]]),
        ("edge_index", [[0], [-1]]),
        ("edge_index", [[0, 1], [1, 2], [0, 2]]),
        ("edge_index", [[0.5], [1.0]]),
        ("x", np.full((3, 2), np.nan)),
        ("x", np.ones(3)),
        ("y", [0, 1]),
        ("y", [-1, -1, -1]),
        ("y", [0, 1, -2]),
        ("y", [0.5, 1, 0]),
        ("y", [np.inf, 1, 0]),
        ("y", [np.nan, -1, 0]),
        ("ids", ["a", "b", "a"]),
        ("ids", ["a"]),
        ("classes", ["same", "same"]),
        ("split", [0, 1, 3]),
        ("split", [[0, 1, 2], [0, 1, 3]]),
        ("split", [[0, 1], [1, 2], [2, 0]]),
        ("time", [0, 1]),
        ("time", [0, 1, np.inf]),
        ("causal_edges", [[0], [2]]),
    ],
)
def test_bad_arrays_are_refused_by_name(field, value):
    with pytest.raises(InputError) as caught:
        Graph.from_edges(**GOOD | {field: value})
    assert caught.value.field == field


@pytest.mark.parametrize(
    ("given", "y", "classes"),
    [
        ([1, -1, 1], [1, 0, 1], ("-1", "1")),
        ([1, -1, np.nan], [1, 0, -1], ("-1", "1")),
        ([7, 1, -1], [1, 0, -1], ("1", "7")),
        ([2.0, np.nan, 0.0], [1, -1, 0], ("0", "2")),
        ([True, False, True], [1, 0, 1], ("0", "1")),
        ([10**15, 3, 3], [1, 0, 0], ("3", str(10**15))),
    ],
)
def test_each_number_that_occurs_is_a_class(given, y, classes):
    graph = Graph.from_edges(**GOOD | {"y": given})
    assert (graph.y.tolist(), graph.classes) == (y, classes)


def test_named_classes_keep_their_numbers():
    graph = Graph.from_edges(**GOOD | {"y": [1, -1, 1]}, classes=["a", "b"])
    assert graph.y.tolist() == [1, -1, 1]


@pytest.mark.parametrize("node", ["007", "60", "-1", "1.0", " 1", "", "٣", "9" * 5000])
def test_only_a_plain_row_number_is_a_default_id(node):
    with pytest.raises(NotFoundError, match="0 to 59"):
        small_graph().row_of(node)


def test_own_ids_are_exact_text():
    graph = Graph.from_edges(**GOOD, ids=["007", "7", "a/b"])
    assert [graph.row_of(node) for node in ("7", "007", "a/b")] == [1, 0, 2]
    with pytest.raises(NotFoundError):
        graph.row_of("0")


@pytest.mark.parametrize("sparse", [False, True])
def test_the_fingerprint_follows_content_and_not_layout(sparse):
    graph = small_graph(sparse=sparse)
    assert sp.issparse(graph.x) == sparse
    other_layout = graph.x.toarray() if sparse else sp.coo_matrix(graph.x)

    def fingerprint(edges=graph.edge_index[:, ::-1], x=other_layout, y=graph.y):
        return Graph.from_edges(edges, x, y, classes=graph.classes).fingerprint

    assert fingerprint() == graph.fingerprint
    changed = [
        fingerprint(edges=[[0], [1]]),
        fingerprint(x=graph.x * 2),
        fingerprint(y=graph.y // 2),
    ]
    assert len({graph.fingerprint, *changed}) == 4


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("through", ["disk", "pyg"])
@pytest.mark.parametrize("splits", [1, 3])
def test_a_round_trip_loses_nothing(sparse, through, splits, tmp_path):
    extras = {
        "split": (np.arange(60) + np.arange(splits)[:, None]) % 4 - 1,
        "causal_edges": [[0], [1]],
    }
    extras["time"] = [np.nan, *range(59)]
    graph = small_graph(sparse=sparse, ids=[f"Zoë/{i}" for i in range(60)], **extras)
    if through == "disk":
        graph.save(tmp_path / "graph")
        back = Graph.load(tmp_path / "graph")
        assert isinstance(back.indices.base, np.memmap)
        del back.__dict__["fingerprint"]  # hash what was read, not what the manifest says
    else:
        data = graph.to_pyg()
        assert data.validate() and data.is_undirected()
        back = Graph.from_pyg(data)
    assert back.fingerprint == graph.fingerprint


def test_only_further_splits_change_a_fingerprint():
    def fingerprint(split):
        return Graph.from_edges(**GOOD, split=split).fingerprint

    # Stored bundles name their graph by these.
    assert fingerprint(None) == "75958ea3b46d3eacbbf9432b9017359f"
    assert fingerprint([0, 1, 2]) == fingerprint([[0, 1, 2]]) == "54002fa4182a9a1f0f47b4c195d4cb6b"
    assert len({fingerprint([[0, 1, 2], *more]) for more in ([], [[1, 0, 2]], [[2, 1, 0]])}) == 3


def test_pyg_masks_may_hold_several_splits_and_share_one_part():
    data = Graph.from_edges(**GOOD).to_pyg()
    data.train_mask = torch.tensor([[1, 0], [0, 1], [0, 0]]).bool()
    data.test_mask = torch.tensor([0, 0, 1]).bool()
    data.y = torch.tensor([0, 1, 1])
    assert Graph.from_pyg(data).stored_splits.tolist() == [[0, 1, 2], [1, 0, 2]]
    data.val_mask = torch.zeros(3, 5).bool()
    with pytest.raises(InputError, match="train_mask: It holds 2 splits and another mask 5"):
        Graph.from_pyg(data)


def test_pyg_data_may_have_sparse_features_and_a_label_column():
    ends = torch.tensor(GOOD["edge_index"])
    data = Data(x=torch.eye(3).to_sparse(), edge_index=ends, y=torch.tensor([[0], [1], [-1]]))
    assert Graph.from_pyg(data).fingerprint == Graph.from_edges(**GOOD).fingerprint


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("y", None, "has no y"),
        ("val_mask", torch.ones(10, 59, dtype=torch.bool), "Give the shape"),
        ("val_mask", torch.ones(60, dtype=torch.bool), "overlaps"),
    ],
)
def test_unusable_pyg_data_is_refused(key, value, message):
    data = small_graph(split=np.arange(60) % 3).to_pyg()
    setattr(data, key, value)
    with pytest.raises(InputError, match=message):
        Graph.from_pyg(data)


def table_graph(table):
    return Graph.from_edges(**GOOD | {"x": None}, table=table, split=[0, 0, 2])


def test_a_table_is_saved_and_fingerprinted_by_content(tmp_path):
    table = pa.table({"size": [1.5, None, 3], "town": ["a", None, "bc"], "tags": [["x"], [], None]})
    graph = table_graph(table)
    graph.save(tmp_path / "graph")
    back = Graph.load(tmp_path / "graph")
    del back.__dict__["fingerprint"]
    assert back.table == table and back.x.shape == (3, 0)
    pieces = pa.concat_tables([pa.concat_tables([table, table]).combine_chunks()[3:5], table[2:]])
    assert back.fingerprint == table_graph(pieces).fingerprint == graph.fingerprint
    changed = [table.set_column(1, "town", [["ab", None, "c"]]), table.select([0]), pa.table({})]
    assert len({graph.fingerprint, *(table_graph(other).fingerprint for other in changed)}) == 4


def test_a_table_becomes_features_fitted_on_the_given_training_nodes():
    graph = table_graph(pa.table({"town": ["a", "b", "c"]}))
    assert graph.to_pyg().x.tolist() == [[1, 0], [0, 1], [0, 0]]
    ready = graph.with_features(np.eye(3))
    assert ready.fingerprint == Graph.from_edges(**GOOD, split=[0, 0, 2]).fingerprint
