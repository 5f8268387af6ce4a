import csv
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from gcensor_core.base.errors import InputError
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.graph import Graph
from gcensor_core.sources.reading import read_graph

TRAIN = np.arange(20)


def records(count=60):
    rng = np.random.default_rng(0)
    for row in range(count):
        values = {
            "Amount": round(float(rng.lognormal(3, 3)), 2),
            "flag": int(rng.integers(2)),
            "vip": bool(rng.integers(2)),
            "town": str(rng.choice(["Köln", "Oslo", "Lima"])),
            "zip": float(rng.choice([10115, 20095])),
            "opened": f"2024-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}",
            "note": " ".join(rng.choice(["Paid", "late", "never", "again!", "Zoë"], 5)),
            "vector": rng.normal(size=3).round(2).tolist(),
            "tags": rng.choice(["a", "b", "c"], rng.integers(1, 4), replace=False).tolist(),
        }
        values = {name: None if rng.random() < 0.1 else value for name, value in values.items()}
        yield {"id": f"n{row}", **values, "email": f"{row}@example.org", "label": "xy"[row % 2]}


def german(name, value):
    if name == "opened" and value:
        return ".".join(reversed(value.split("-")))
    return "" if value is None else str(value).replace(".", "," if name == "Amount" else ".")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The graph, and each node's cells as its file has them."""
    folder = tmp_path_factory.mktemp("tables")
    cells = [{name: german(name, value) for name, value in row.items()} for row in records()]
    with (folder / "nodes").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(cells[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(cells)
    (folder / "edges").write_text("n0 n1\n")
    graph, profile = read_graph(folder / "nodes", folder / "edges")
    assert len({column.kind for column in profile.feature_columns}) == 7
    return graph, cells


def graph_of(columns, edges=((0,), (1,)), count=None):
    table = pa.table(columns)
    return Graph.from_edges(edges, None, np.zeros(count or len(table), int), table=table)


def features(columns, rows):
    graph = graph_of(columns)
    return FeatureTransform.fit(graph, rows).apply(graph).toarray()


def test_a_new_node_with_a_stored_rows_values_gets_its_features(read):
    graph, cells = read
    fitted = FeatureTransform.fit(graph, TRAIN)
    transform = FeatureTransform.model_validate_json(fitted.model_dump_json())
    x = fitted.apply(graph).toarray()
    assert transform == fitted and x.dtype == np.float32 and x.shape == (60, fitted.width)
    typed = list(records())
    terse = [{k.upper(): v for k, v in row.items() if v is not None} for row in typed]
    for given in (typed, cells, terse, typed[:30] + cells[30:]):
        np.testing.assert_array_equal(transform.apply_new(given, graph), x)
    for row in range(0, 60, 6):
        np.testing.assert_array_equal(transform.apply_new([typed[row]], graph)[0], x[row])


def test_nothing_is_learnt_from_other_rows(read):
    graph, _ = read
    others = np.concatenate([TRAIN, np.full(40, 59)])
    changed = Graph.from_edges([[0], [1]], None, graph.y, table=graph.table.take(others))
    assert FeatureTransform.fit(changed, TRAIN) == FeatureTransform.fit(graph, TRAIN)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"amuont": 1}, "Did you mean 'Amount'"),
        ({"Amount": "lots"}, "'lots' in the column 'Amount'"),
        ({"Amount": [1]}, "Give a number"),
        ({"Amount": 1, "amount": 2}, "twice"),
        ({"vip": 2}, "true or false"),
        ({"opened": "soon"}, "Give a date"),
        ({"vector": [1, 2]}, "list of 3 numbers"),
        ({"vector": [1, 2, "x"]}, "list of 3 numbers"),
        ({"town": {"a": 1}}, "one text"),
        ({"note": "\ud800"}, "one text"),
    ],
)
def test_a_bad_record_is_refused_with_a_cure(read, record, message):
    graph, _ = read
    with pytest.raises(InputError, match=message) as caught:
        FeatureTransform.fit(graph, TRAIN).apply_new([{}, record], graph)
    assert caught.value.field == "new_nodes"


def test_an_unseen_category_is_none_of_the_known():
    x = features({"town": ["b", "a", None, "new"]}, [0, 1, 2])
    assert x.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]]


def test_numbers_are_centred_and_bounded():
    normal = np.random.default_rng(0).normal(500, 20, 1000)
    x = features({"normal": normal}, np.arange(500))
    assert abs(x.mean()) < 0.1 and 0.8 < x.std() < 1.1
    x = features({"tail": [1, 2, 3, 1e300, -1e300], "flat": [5, 5, 5, 6, 1e9]}, [0, 1, 2])
    assert x[:, 0].tolist()[3:] == [8, -8] and x[:, 1] == pytest.approx([0, 0, 0, 0.2, 8], abs=0.01)


def test_a_bag_of_words_stays_sparse_and_unscaled():
    bag = (np.random.default_rng(0).random((50, 30)) < 0.05).astype(int)
    for columns in ({f"w{i}": bag[:, i] for i in range(30)}, {"bag": bag.tolist()}):
        graph = graph_of(columns)
        x = FeatureTransform.fit(graph, np.arange(5)).apply(graph)
        assert sp.issparse(x) and (x.toarray() == bag).all()


def test_rows_past_the_first_block_are_encoded_alike():
    count = 50_004
    columns = {
        "tags": [["a"], ["b", "a"], None] * (count // 3),
        "n": [[1.5], None, [4]] * (count // 3),
    }
    x = features(columns, np.arange(9))
    np.testing.assert_array_equal(x[-3:], x[:3])


def test_structural_features_follow_the_graph_that_they_are_given():
    star = graph_of({}, [[0, 0, 0], [1, 2, 3]], count=5)
    transform = FeatureTransform.fit(star, np.arange(5), degrees=True)
    x = transform.apply(star)
    assert (x[1] == x[2]).all() and x[0, 0] > x[1, 0] > x[4, 0]
    grown = graph_of({}, [[0, 0, 0, 0, 1], [1, 2, 3, 5, 5]], count=7)
    np.testing.assert_array_equal(transform.apply_new([{}, {}], grown), transform.apply(grown)[5:])


def test_a_graph_without_a_table_needs_no_arrow():
    code = (
        "import sys, gcensor_core.data.features; from gcensor_core import Graph;"
        "Graph.from_edges([[0], [1]], [[1], [2]], [0, 1]).fingerprint;"
        "sys.exit('pyarrow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
