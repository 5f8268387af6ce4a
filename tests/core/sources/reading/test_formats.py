"""Parquet, xlsx, one-file graphs, and the limits on all of them."""

import gzip
import io
import shutil
import zipfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp

from gcensor_core.base.errors import InputError
from gcensor_core.sources.options import Limits, TooLargeError
from gcensor_core.sources.reading import read_graph

ROWS = [
    ["id", "size", "vip", "opened", "town", "label"],
    ["007", 1.234, True, datetime(2024, 1, 31), "Köln", 1],
    ["b", 2.5, False, datetime(2024, 2, 1, 9, 30), "Oslo", 0],
    ["c", None, True, None, "Köln", None],
]
NODES = "".join(",".join("" if v is None else str(v) for v in row) + "\n" for row in ROWS)
EDGES = "source,target\n007,b\nb,c\n"
ARRAYS = {"x": np.eye(3), "y": [0, 1, -1], "edge_index": [[0, 1], [1, 2]]}


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def npz(**arrays):
    return written(lambda file: np.savez_compressed(file, **arrays))


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def network(write):
    graph = nx.Graph([("007", "b"), ("b", "c")])
    for row in ROWS[1:]:
        values = dict(zip([*ROWS[0][1:-1], "class"], row[1:], strict=True))
        values["opened"] = values["opened"] and str(values["opened"])
        values["vip"] = str(values["vip"])
        graph.nodes[row[0]].update({k: v for k, v in values.items() if v is not None})
    return written(lambda file: write(graph, file))


FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
DELTA = {"use_dictionary": False, "column_encoding": {"id": "DELTA_BYTE_ARRAY"}}
FILES = {
    "parquet": {"nodes": written(FRAME.to_parquet)},
    "parquet with an index": {"nodes": written(FRAME.set_index("id").to_parquet)},
    "parquet in pieces": {"nodes": parquet(FRAME, row_group_size=1, **DELTA)},
    "xlsx": {"nodes": written(workbook(Notes=[["Read me"]], Data=[["May"], [], *ROWS]).save)},
    "graphml": {"graph": network(nx.write_graphml)},
    "gexf": {"graph": gzip.compress(network(nx.write_gexf))},
    "gml": {"graph": network(nx.write_gml)},
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_graph_of_the_csv(read, kind):
    graph, _ = read(**{"edges": EDGES} | FILES[kind])
    assert graph.fingerprint == read(NODES, EDGES)[0].fingerprint


@pytest.mark.parametrize("kind", [*FILES, "text", "npz"])
def test_damage_gives_a_graph_or_an_input_error(read, kind):
    others = {"text": {"nodes": NODES.encode()}, "npz": {"graph": npz(**ARRAYS)}}
    given = (FILES | others)[kind]
    field = next(iter(given))
    rng = np.random.default_rng(0)
    for attempt in range(20):
        data = bytearray(given[field])
        place = rng.integers(len(data))
        data[place : place + 2 if attempt % 4 else None] = rng.bytes(2)
        try:
            read(**{"edges": EDGES} | given | {field: bytes(data)})
        except InputError as error:
            assert "scratch" not in str(error)


def test_parquet_types_are_kept_or_reported(read):
    columns = {
        "id": [9007199254740993, 9007199254740992],
        "price": [Decimal("1.50"), None],
        "place": [{"lat": 1.5}, {"lat": 2.5}],
        "vector": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "tags": [["a"], ["a", "b"]],
        "nested": [[[1]], [[2]]],
        "label": [True, False],
    }
    graph, profile = read(parquet(columns), "9007199254740993 9007199254740992\n")
    assert graph.ids == ("9007199254740993", "9007199254740992")
    assert graph.table.to_pylist()[0] == {
        "price": 1.5,
        "place.lat": 1.5,
        "vector": [1, 2],
        "tags": ["a"],
    }
    assert "'nested'" in profile.warnings[0]


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (pd.RangeIndex(10, 16, 2, name="account"), ["10", "12", "14"]),
        (pd.RangeIndex(3), ["0", "1", "2"]),
        (pd.Index([7, 3, 4]), ["7", "3", "4"]),
        (pd.Index([Decimal(f"{n}.0000000000") for n in (0, 10, 2)], name="id"), ["0", "10", "2"]),
    ],
)
def test_parquet_ids_may_be_the_index_or_decimals(read, index, ids):
    nodes = pd.DataFrame({"size": [0.5, 1.5, 2.5], "label": [*"xyx"]}, index)
    graph, _ = read(written(nodes.to_parquet), f"{ids[0]},{ids[1]}\n")
    assert (list(graph.ids), graph.num_edges, graph.table.column_names) == (ids, 1, ["size"])


@pytest.fixture
def parts(tmp_path):
    frame = pd.DataFrame({"id": [*"abcd"], "size": [1.5, 2.5, 4, 8], "label": [*"xxyy"]})
    frame.to_parquet(tmp_path / "parts", partition_cols=["label"])
    (tmp_path / "parts/_SUCCESS").touch()
    (tmp_path / "parts/.part-0.crc").write_text("checksum")
    (tmp_path / "edges.csv").write_text("a,b\nb,c\nc,d\n")
    return tmp_path / "parts"


def test_a_folder_of_parts_is_one_table_also_as_a_zip(read, parts):
    whole, _ = read("id,size,label\na,1.5,x\nb,2.5,x\nc,4,y\nd,8,y\n")
    assert read_graph(parts, parts.parent / "edges.csv")[0].fingerprint == whole.fingerprint
    archive = Path(shutil.make_archive(str(parts), "zip", parts.parent, parts.name))
    assert read(archive.read_bytes())[0].fingerprint == whole.fingerprint


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", b"hello", "'notes.txt', which is not Parquet"),
        ("other.parquet", parquet({"source": [1], "target": [2]}), "other columns"),
        ("_delta_log/0.json", b"{}", "Delta table"),
    ],
    ids=["text", "table", "delta"],
)
def test_a_folder_that_holds_more_than_one_table_is_refused(parts, name, content, message):
    (parts / name).parent.mkdir(exist_ok=True)
    (parts / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_graph(parts, parts.parent / "edges.csv")


def test_spark_vectors_are_read_if_dense_and_refused_if_sparse(read, refusal):
    def nodes(**vector):
        return parquet({"id": [*"ab"], "v": [vector | {"values": [1.0, 2.0]}] * 2, "y": [0, 1]})

    assert read(nodes(type=1, size=None, indices=None))[0].table["v"].to_pylist() == [[1, 2]] * 2
    assert "vector_to_array" in refusal(nodes(type=0, size=9, indices=[3, 5])).message


def test_gml_labels_are_ids_only_where_networkx_numbered_the_nodes(read):
    gml = 'graph [ node [ id 0 label "Zoë" kind "x" ] node [ id 1 label "Al" kind "y" ] ]'
    assert read(graph=gml)[0].ids == ("Zoë", "Al")
    assert read(graph=gml, id_column="id", label_column="kind")[0].ids == ("0", "1")
    assert read(graph='Creator "igraph"\n' + gml, label_column="kind")[0].ids == ("0", "1")


@pytest.mark.parametrize(
    ("arrays", "classes", "y"),
    [
        ({"y": [-1, 1, 1]}, ("-1", "1"), [0, 1, 1]),
        ({"y": [1, 7, -1]}, ("1", "7"), [0, 1, -1]),
        ({"y": [2, 0, 2], "class_names": [*"abc"]}, ("a", "c"), [1, 0, 1]),
        ({"y": [-1, 1, 1], "class_names": ["no", "yes"]}, ("no", "yes"), [0, 1, 1]),
    ],
)
def test_npz_labels_become_the_classes_that_occur(read, arrays, classes, y):
    graph, _ = read(graph=npz(**ARRAYS | arrays))
    assert (graph.classes, graph.y.tolist()) == (classes, y)


def test_two_label_arrays_that_differ_need_a_choice(read, refusal):
    file = npz(**ARRAYS, labels=[1, 1, 0])
    assert refusal(graph=file).field == "label_column"
    assert read(graph=file, label_column="labels")[0].y.tolist() == [1, 1, 0]


def test_ids_that_a_float_has_rounded_are_refused(refusal):
    assert "too long" in refusal(parquet({"id": [2.0**53, 1], "label": [0, 1]})).message


def test_one_workbook_may_hold_both_tables(read, refusal):
    edges = [["source", "target"], [7, "b"], ["b", "c"]]
    book = workbook(Edges=edges, Nodes=ROWS)
    book["Edges"]["A2"].number_format = "000"
    both = [written(book.save)] * 2
    assert read(*both)[0].fingerprint == read(NODES, EDGES)[0].fingerprint
    unnamed = written(workbook(May=ROWS, June=ROWS[:3]).save)
    assert refusal(unnamed, EDGES).field == "nodes_sheet"
    assert read(unnamed, EDGES, nodes_sheet="june")[1].nodes == 2


def test_graphml_keeps_its_defaults_and_counts_its_faults(read):
    graph, profile = read(
        graph="""<graphml><key id="k" for="node" attr.name="class" attr.type="string">
        <default>x</default></key>
        <graph edgedefault="directed"><node id="a"/><node id="b"><data key="k">y</data></node>
        <edge source="a" target="b"/><edge source="a" target="b"/><edge source="a" target="q"/>
        </graph></graphml>"""
    )
    assert (graph.y.tolist(), profile.repeated_edges, profile.dangling_edges) == ([0, 1], 1, 1)
    assert profile.directed and profile.parallel_edges == 1


def test_xml_entities_are_refused_unread(refusal, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE graphml [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    error = refusal(graph=doctype + '<graphml><graph><node id="a">&e;</node></graph></graphml>')
    assert "entities" in error.message and "hidden" not in error.message


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("graph [\nnode [ id 1 value c ] ]", "at (2, 19)"),
        ("graph [ node [ id 1 value 0 ]", "cut short"),
        ("graph [ node [ id 1 value 0 ] node [ id 1 value 1 ] ]", "id 1 is duplicated"),
        ('<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', "'a' twice"),
        ("<graphml><graph/><graph/></graphml>", "2 graphs"),
        ("<html><body/></html>", "'html'"),
        (NODES, "Give tables as nodes"),
        (npz(**ARRAYS, ids=np.array([{}], object)), "pickled"),
        (npz(**ARRAYS | {"edge_index": [[1, 2], [2, 3]]}), "from 0 to 2"),
        (npz(**ARRAYS | {"x": np.eye(4)}), "each of the 3 labels"),
        (npz(**ARRAYS | {"x": np.full((3, 1), np.nan)}), "NaN"),
        (npz(y=[0, 1]), "neither edge_index"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "npz",
)
def test_a_bad_graph_file_is_refused_with_its_cause(refusal, graph, message):
    error = refusal(graph=graph)
    assert error.field == "graph" and message in error.message


def test_npz_layouts_agree(read):
    graph, profile = read(graph=npz(**ARRAYS))
    assert graph.table is None and graph.x.tolist() == np.eye(3).tolist() and profile.labelled == 2
    matrices = {"adj": sp.csr_array(np.eye(3, k=1)), "attr": sp.csr_array(np.eye(3))}
    parts = ("data", "indices", "indptr", "shape")
    sparse = {f"{name}_{p}": getattr(matrices[name], p) for name in matrices for p in parts}
    assert read(graph=npz(**sparse, labels=[0, 1, np.nan]))[0].fingerprint == graph.fingerprint
    assert read(graph=npz(edges=[[0, 1], [1, 2], [2, 0]], y=["a", "b", ""]))[1].features == 0


def test_a_stored_split_can_be_chosen(read, refusal):
    masks = {"train_masks": [[1, 0, 0], [0, 1, 0]], "test_masks": [[0, 1, 0], [1, 0, 0]]}
    file = npz(**ARRAYS, **masks)
    assert read(graph=file)[0].split.tolist() == [0, 2, -1]
    assert read(graph=file, stored_split=2)[0].split.tolist() == [2, 0, -1]
    assert refusal(graph=file, stored_split=3).field == "stored_split"


def test_every_stored_split_is_kept_unless_one_is_chosen(read, refusal):
    train = [[1, 0], [0, 1], [0, 0]]
    file = npz(**ARRAYS, train_mask=train, test_idx=[2])
    graph, profile = read(graph=file)
    assert graph.stored_splits[:, :2].tolist() == [[0, 2], [2, 0]]  # the test node has no label
    assert any("seed from 0 to 1" in warning for warning in profile.warnings)
    assert read(graph=file, stored_split=2)[0].stored_splits.tolist() == [[2, 0, 2]]
    overlap = refusal(graph=npz(**ARRAYS, train_mask=train, test_idx=[1]))
    assert "test_idx: It overlaps" in overlap.message


def lying_npz(file):
    with zipfile.ZipFile(file, "w") as archive, archive.open("y.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(member, header)


BOMBS = {
    "gzip": lambda: {"nodes": gzip.compress(b"a,b\n" * 100_000)},
    "npz": lambda: {"graph": npz(x=np.zeros(100_000))},
    "npz header": lambda: {"graph": written(lying_npz)},
    "parquet run": lambda: {"nodes": parquet({"id": np.zeros(100_000), "y": np.zeros(100_000)})},
    "parquet text": lambda: {"nodes": parquet({"id": ["x" * 1000] * 500, "y": [0] * 500})},
    "parquet prefix": lambda: {"nodes": parquet({"id": ["x" * 1000] * 500}, **DELTA)},
    "xlsx": lambda: {"nodes": written(workbook(Data=[["x" * 1000, 1]] * 500).save)},
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_file_that_unpacks_past_the_limit_is_too_large(refusal, kind):
    files = BOMBS[kind]()
    assert all(len(data) < 50_000 for data in files.values())
    assert isinstance(refusal(**files, limits=Limits(unpacked_bytes=200_000)), TooLargeError)


@pytest.mark.parametrize("limits", [Limits(cells=10), Limits(columns=2)])
def test_cells_and_columns_have_limits(refusal, limits):
    assert isinstance(refusal(limits=limits), TooLargeError)
