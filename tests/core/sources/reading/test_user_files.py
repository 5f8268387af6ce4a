import os
from pathlib import Path

import pytest

from gcensor_core.base.errors import InputError
from gcensor_core.sources.reading import read_graph

CASES = {
    "cora": (["cora.content.gz", "cora.cites"], (2708, 5278, 7, 1433)),
    "citeseer": (["citeseer.content.gz", "citeseer.cites"], (3312, 4536, 6, 3703)),
    "cora_parquet": (["cora_nodes.parquet.gzip", "cora_rels.parquet.gzip"], (2708, 5278, 7, 1433)),
    "texas": (["out1_node_feature_label.txt", "out1_graph_edges.txt"], (183, 279, 5, 1703)),
    "airports": (["labels-europe-airports.txt", "europe-airports.edgelist"], (399, 5993, 4, 0)),
    "polblogs": ([None, None, "polblogs.gml"], (1490, 16715, 2, 7)),
    "polbooks": ([None, None, "polbooks.gml"], (105, 441, 3, 35)),
    "squirrel": ([None, None, "squirrel_filtered.npz"], (2223, 46998, 5, 2089)),
}


@pytest.fixture
def folder():
    if not os.environ.get("GCENSOR_DATA_DIR"):
        pytest.skip("GCENSOR_DATA_DIR is unset, so there is no user-files folder beside it")
    return Path(os.environ["GCENSOR_DATA_DIR"]).parent / "user-files"


@pytest.mark.parametrize("name", CASES)
def test_real_files_give_their_published_counts(folder, name):
    files, counts = CASES[name]
    label = "value" if name == "polblogs" else None
    _, p = read_graph(*(file and folder / name / file for file in files), label_column=label)
    assert (p.nodes, p.edges, p.classes, p.features) == counts
    assert p.dangling_edges == (17 if name == "citeseer" else 0)


@pytest.mark.parametrize(
    ("name", "directed", "types", "columns", "time"),
    [
        ("amlsim", True, [], ["amount"], "day"),
        ("bitcoin_otc", True, [], ["rating"], "time"),
        ("imdb", True, ["acted_in", "directed"], [], None),
        ("tolokers", False, [], [], None),
    ],
)
def test_real_edges_are_read_with_no_option(folder, name, directed, types, columns, time):
    _, p = read_graph(*(folder.parent / f"field/{name}/{f}.csv.gz" for f in ("nodes", "edges")))
    assert (p.directed, [*p.edge_types], p.columns.edge_time) == (directed, types, time)
    assert [c.column for c in p.edge_columns] == columns and not p.left_out
    assert "text" not in {c.kind for c in p.feature_columns}  # keywords are tags


def test_malformed_gml_names_its_line(folder):
    with pytest.raises(InputError, match=r"polbooks_unquoted.gml .* found 'c' at \(8, "):
        read_graph(graph=folder / "polbooks" / "polbooks_unquoted.gml")
