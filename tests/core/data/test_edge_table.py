import numpy as np
import pyarrow as pa
import pytest

from gcensor_core import Graph
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.edges import MOST_TYPES, EdgeTransform
from support import payments_graph


def table_of(edges, **options):
    return Graph.from_edges(np.array(edges).T, np.eye(3), [0, 1, 0], **options).edge_table


@pytest.mark.parametrize(
    ("edges", "options", "wanted"),
    [
        ([(0, 1), (2, 1)], {}, (True, 2)),
        ([(0, 1), (1, 0), (1, 2)], {}, (True, 3)),
        ([(0, 1), (1, 0), (2, 1), (1, 2), (1, 1)], {}, None),  # both ways, and a self-loop
        ([(0, 1), (1, 2)], {}, None),  # from the lower id to the higher
        ([(0, 1), (1, 2)], {"ids": ["10", "9", "11"]}, (True, 2)),
        ([(1, 0), (0, 2)], {"ids": ["10", "9", "11"]}, None),
        ([(0, 1), (0, 1)], {}, (False, 2)),
        ([(0, 1), (1, 2)], {"directed": True}, (True, 2)),
        ([(0, 1), (2, 1)], {"directed": False}, None),
        ([(0, 1), (1, 0)], {"edge_columns": pa.table({"rating": [5, 5]})}, (False, 1)),
        ([(0, 1), (1, 0)], {"edge_columns": pa.table({"rating": [5, 1]})}, (True, 2)),
        ([(0, 1), (1, 0)], {"edge_type": ["pays", "sues"]}, (True, 2)),
    ],
)
def test_direction_and_rows(edges, options, wanted):
    table = table_of(edges, **options)
    assert (table and (table.directed, len(table))) == wanted


def test_a_row_keeps_its_own_values():
    data = {"edge_type": ["b", "a", "b"], "edge_time": [3, 1, 2]}
    table = table_of([(2, 1), (0, 1), (1, 2)], edge_columns=pa.table({"n": [30, 10, 20]}), **data)
    pair = table.take(table.between(2, 1))
    assert pair.ends.T.tolist() == [[2, 1], [1, 2]] and pair.time.tolist() == [3, 2]
    assert pair.columns["n"].to_pylist() == [30, 20] and pair.types[pair.type[0]] == "b"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("edge_type", ["a"]),
        ("edge_type", ["a", None]),
        ("edge_time", [1, np.inf]),
        ("edge_columns", pa.table({"n": [1]})),
    ],
)
def test_bad_edge_data_is_refused_by_name(field, value):
    with pytest.raises(InputError, match=f"^{field}: "):
        table_of([(0, 1), (2, 1)], **{field: value})


def test_a_saved_graph_keeps_its_edges(tmp_path):
    (graph := payments_graph()).save(tmp_path / "graph")
    back = Graph.load(tmp_path / "graph")
    del back.__dict__["fingerprint"]
    assert back.fingerprint == graph.fingerprint != graph.pairs_only().fingerprint


def test_the_rarest_of_many_types_share_a_relation():
    kinds = np.repeat(np.arange(20), np.arange(20, 0, -1))
    table = table_of([(1, 0)] * len(kinds), edge_type=kinds)
    transform = EdgeTransform.fit(table)
    assert transform.relations == 2 * MOST_TYPES
    assert (transform.relations_of(table) == 2 * table.type.clip(max=MOST_TYPES - 1)).all()
