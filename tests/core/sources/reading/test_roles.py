"""Ids, labels, splits, times and edges, and what the profile says of them."""

import numpy as np
import pytest

RING = "source,target\n" + "".join(f"{i},{(i + 1) % 40}\n" for i in range(40))


def table(**columns):
    rows = zip(*([name, *map(str, cells)] for name, cells in columns.items()), strict=True)
    return "".join(",".join(row) + "\n" for row in rows)


def test_ids_survive_exactly(read):
    ids = ("007", "7", "7.0", "NA", "a/b", "Zoë", "9007199254740993", "9007199254740992", "#1")
    graph, profile = read(table(id=ids, label="xyxyxyxyx"), table(u=ids[:-1], v=ids[1:]))
    assert graph.ids == ids and (profile.edges, profile.dangling_edges) == (8, 0)


@pytest.mark.parametrize("spelt", [["7.0", "100000.0"], ["7", "1e+05"]])
@pytest.mark.parametrize("where", ["nodes", "edges"])
def test_ids_that_became_floats_in_one_file_still_match(read, spelt, where):
    ids, ends = (spelt, ["7", "100000"]) if where == "nodes" else (["7", "100000"], spelt)
    graph, profile = read(table(id=ids, label="xy"), table(source=ends[:1], target=ends[1:]))
    assert graph.ids == ("7", "100000") and profile.edges == 1
    assert "7.0 and 7" in profile.warnings[0]


def test_a_near_miss_is_pointed_out_and_not_joined(read):
    _, profile = read("id,label\n007,x\n8,y\n9,x\n", "source,target\n7,8\n8,9\n")
    assert profile.dangling_edges == 1 and "'7' is not '007'" in profile.warnings[0]


def test_an_index_is_the_id_only_where_the_edges_use_it(read):
    shuffled = np.random.default_rng(0).permutation(40)
    labels = "xy" * 20
    assert read(table(**{"": range(40)}, who=shuffled, kind=labels), RING)[1].columns.id == "who"
    nodes = table(**{"": range(40)}, age=shuffled % 9, kind=labels)
    assert read(nodes, RING, label_column="kind")[1].columns.id == "column_1"


@pytest.mark.parametrize(
    ("labels", "options", "classes", "y"),
    [
        (["10.0", "2.0", "", "2"], {}, ("2", "10"), [1, 0, -1, 0]),
        (["1", "NA", "0", "nan"], {}, ("0", "1"), [1, -1, 0, -1]),
        (["None", "Low", "NA", " "], {}, ("Low", "NA", "None"), [2, 0, 1, -1]),
        (["a", "b", "NA", "null"], {"missing_values": "NA"}, ("a", "b", "null"), [0, 1, -1, 2]),
        (["TRUE", "true", "False", "#N/A"], {}, ("false", "true"), [1, 1, 0, -1]),
        (["-1", "1", "1", ""], {}, ("-1", "1"), [0, 1, 1, -1]),
        (["-1", "1", "2", "7"], {}, ("1", "2", "7"), [-1, 0, 1, 2]),
        (["-1", "2", "a", "a"], {}, ("-1", "2", "a"), [0, 1, 2, 2]),
        (["-1", "0", "1", "1"], {"missing_values": "-1"}, ("0", "1"), [-1, 0, 1, 1]),
        (["-1", "0", "1", "1"], {"missing_values": "NaN"}, ("-1", "0", "1"), [0, 1, 2, 2]),
        (["1", "2", "unknown", "2"], {}, ("1", "2"), [0, 1, -1, 1]),
        (["Bad", "bad", "bad.", "ok"], {}, ("Bad", "ok"), [0, 0, 0, 1]),
        (["a", "A", "a", "b"], {}, ("A", "a", "b"), [1, 0, 1, 2]),
        (["R;D", "R;E", "R;D", ""], {}, ("R;D", "R;E"), [0, 1, 0, -1]),
        (["é", "e\u0301", "z", "z"], {}, ("z", "é"), [1, 1, 0, 0]),
    ],
)
def test_labels_become_classes(read, labels, options, classes, y):
    graph, _ = read(table(id="abcd", label=labels), **options)
    assert (graph.classes, graph.y.tolist()) == (classes, y)


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        (["x", "x", "", ""], "only class"),
        (["x", "y", "NA", "x"], "'NA' was read as a class"),
    ],
)
def test_doubtful_labels_are_reported(read, labels, warning):
    assert warning in " ".join(read(table(id="abcd", label=labels))[1].warnings)


@pytest.mark.parametrize(
    ("columns", "field", "message"),
    [
        ({"label": [-1, 0, 1, 1]}, "missing_values", "-1 could be a class"),
        ({"label": ["a|b", "b", "c", "c"]}, "label_column", "several labels"),
        ({"label": ["a;b", "b;c", "a;b", "b;c"]}, "label_column", "several labels"),
        ({"churned": "ynny", "town": "aabb"}, "label_column", "'churned', 'town'"),
        ({"class": "1122", "target": "0101"}, "label_column", "'class', 'target'"),
        ({"kind": "abab", "x": "1231", "y": "5566"}, "label_column", "'kind', 'x', 'y'"),
    ],
)
def test_an_unclear_label_is_refused(refusal, columns, field, message):
    error = refusal(table(id="abcd", **columns))
    assert error.field == field and message in error.message


def test_the_only_column_of_classes_is_the_label(read):
    assert read(table(id="abcd", kind="abab", size=[0.5, 1, 2, 3]))[1].columns.label == "kind"
    assert read(table(id="abcd", label="abab", x="1231", y="5566"))[1].columns.label == "label"


def test_a_second_spelling_of_the_label_is_no_feature(read):
    graph, profile = read(table(id="abcd", label="0101", label_name="pqpq", size="1231"))
    assert graph.table.column_names == ["size"] and profile.left_out[0].column == "label_name"


def test_a_caption_is_not_taken_for_the_label(read, refusal):
    captions = [f"Name{i}" for i in range(40)]
    _, profile = read(table(Id=range(40), Label=captions, team="xy" * 20), RING)
    assert profile.columns.label == "team" and profile.left_out[0].column == "Label"
    amounts = table(id=range(40), team="xy" * 20, label=np.arange(40) / 7)
    assert refusal(amounts, RING).field == "label_column"


def test_columns_are_found_by_name_or_position(read):
    parts, days = ["Train", "valid", "test", ""], ["1970-01-02", "", "1970-01-01", "1970-01-03"]
    usual, profile = read(table(Class="xyxy", Split=parts, Node_ID="abcd", Date=days))
    assert usual.split.tolist() == [0, 1, 2, -1] and usual.table.num_columns == 0
    np.testing.assert_array_equal(usual.time, [86400, np.nan, 0, 172800])
    assert profile.split_counts == {"train": 1, "val": 1, "test": 1}
    options = {"label_column": 1, "split_column": "B", "id_column": "3", "time_column": "d"}
    named, _ = read(table(A="xyxy", B=parts, C="abcd", D=days), **options)
    assert named.fingerprint == usual.fingerprint
    kept, _ = read(table(id="abcd", date=days, label="xyxy"), time_column="none")
    assert kept.time is None and kept.table.column_names == ["date"]


@pytest.mark.parametrize(
    ("options", "field", "message"),
    [
        ({"label_column": "lable"}, "label_column", "Did you mean 'label'"),
        ({"label_column": "9"}, "label_column", "from 1 to 3"),
        ({"label_column": "id", "id_column": "id"}, "label_column", "already the id"),
        ({"split_column": "size"}, "split_column", "'1.5' in row 2"),
        ({"source_column": 1, "target_column": "source"}, "target_column", "same column"),
        ({"encoding": "klingon"}, "encoding", "Unknown"),
        ({"delimiter": "ab"}, "delimiter", "one punctuation"),
        ({"nodes_header": 99}, "nodes_header", "empty"),
        ({"id_colum": "id"}, "id_colum", "Did you mean"),
    ],
)
def test_a_wrong_option_is_refused_by_name(refusal, options, field, message):
    error = refusal(**options)
    assert error.field == field and message in error.message


def test_every_listed_edge_is_accounted_for(read):
    edges = "source,target,weight\na,b,1\nb,a,1\na,b,2\na,a,1\na,c,1\nc,zz,1\nc,,1\n"
    _, p = read(edges=edges)
    assert (p.edge_rows, p.edges, p.repeated_edges, p.self_edges, p.dangling_edges) == (
        7,
        2,
        2,
        1,
        2,
    )
    assert (p.isolated_nodes, p.max_degree, p.homophily) == (1, 2, 0.5)
    assert p.class_counts == {"x": 2, "y": 2}
    for word in ("'zz'", "self-loop", "isolated"):
        assert word in " ".join(p.warnings)


def test_a_hub_is_named(read):
    nodes = table(id=range(80), label="xy" * 40)
    _, profile = read(nodes, table(source=[5] * 70, target=range(10, 80)))
    assert profile.hubs == 1 and profile.top_hubs[0].model_dump() == {"node": "5", "degree": 70}


def lines(rows, mark=" "):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (lines(np.eye(40, dtype=int)[::-1], ","), "adjacency matrix"),
        (lines([range(39), range(1, 40)]), "edge_index"),
        (lines([i, (i + 1) % 40, (i + 7) % 40] for i in range(40)), "adjacency list"),
        (lines([i, *range(i + 1, min(i + 2 + i % 3, 40))] for i in range(39)), "adjacency list"),
        (
            lines(([i, f"{i + 1};{i + 2}" if i % 4 else i + 1] for i in range(38)), "\t"),
            "adjacency",
        ),
        (lines([i + 1, i + 2] for i in range(39)), "from 1, and the ids from 0"),
        (lines([i // 2, i % 3, (i + 9) % 40] for i in range(80)), "Three columns"),
        (lines([i, f"n{i}" if i % 4 else 0] for i in range(40)), "75% of the edges"),
        ("%%MatrixMarket matrix coordinate real general\n40 40 1\n1 2 0.5\n", "Matrix Market"),
    ],
    ids=range(9),
)
def test_another_layout_is_not_read_as_another_graph(refusal, edges, message):
    assert message in refusal(table(id=range(40), label="xy" * 20), edges).message


@pytest.mark.parametrize(("first", "message"), [(1, "from 0, and the ids from 1"), (20, "row num")])
def test_edges_that_count_rows_are_not_taken_for_ids(refusal, first, message):
    assert message in refusal(table(id=range(first, first + 40), label="xy" * 20), RING).message


@pytest.mark.parametrize("weight", [lambda i: 1, lambda i: 1 + i % 5, lambda i: i + 0.5])
def test_a_weighted_edge_list_is_no_adjacency_list(read, weight):
    edges = lines([i, (i + 1) % 40, weight(i)] for i in range(40))
    assert read(table(id=range(40), label="xy" * 20), edges)[1].edges == 40


def test_only_columns_that_give_the_label_away_are_called_leaks(read):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 20)
    honest = {"signal": y + rng.normal(size=40), "flat": [1] * 40, "town": rng.choice([*"ab"], 40)}
    leaks = {
        "status": np.where(y, "closed", "open"),
        "loss": y * (1 + rng.random(40)),
        "reported": np.where(y, "2024-01-31", ""),
    }
    assert read(table(id=range(40), **honest, label=y), RING)[1].warnings == []
    [warning] = read(table(id=range(40), **honest, **leaks, label=y), RING)[1].warnings
    assert "leak through 'status', 'loss', 'reported'," in warning
