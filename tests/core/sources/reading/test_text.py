"""Text as people save it gives the graph that a clean file gives."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest

NODES = (
    "id,amount,city,label\n007,1234.5,Köln,bad\n7,-2.25,Köln,good\nNA,30,Oslo,\nZoë,4.5,Oslo,good\n"
)
EDGES = "source,target\n007,7\n7,NA\nNA,Zoë\n"
GERMAN = NODES.replace(",", ";").replace(".", ",")


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", text)
    return file.getvalue()


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def indexed(first):
    return lambda text: "".join(
        f"{place - 1 if place else first},{line}\n" for place, line in enumerate(text.splitlines())
    )


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
    "zip": zipped,
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Export of May, final\n\n" + text,
    "details": lambda text: "Source,CRM\nRows,4\n\n" + text,
    "comments": lambda text: "# Made by a script\n# " + text,
    "blank rows": lambda text: text.replace("\n", "\n\n  \n,\n"),
    "stray spaces": lambda text: text.replace(",", " , "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "trailing separator": each_line(lambda line: line + ","),
    "capitals": lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
    "pandas index": indexed(""),
    "pandas index twice": indexed("Unnamed: 0"),
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_gives_the_clean_graph(read, way):
    clean, _ = read(NODES, EDGES)
    assert read(SAVED[way](NODES), SAVED[way](EDGES))[0].fingerprint == clean.fingerprint


def test_the_clean_graph_has_its_values(read):
    graph, profile = read(NODES, EDGES)
    assert graph.ids == ("007", "7", "NA", "Zoë")
    assert (graph.classes, graph.y.tolist()) == (("bad", "good"), [0, 1, -1, 1])
    assert graph.table["amount"].to_pylist() == [1234.5, -2.25, 30, 4.5]
    assert graph.edge_index.tolist() == [[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]]
    assert (profile.features, profile.labelled, graph.x.shape) == (3, 3, (4, 0))


@pytest.mark.parametrize(
    "nodes",
    [
        GERMAN,
        GERMAN.replace("1234", "1.234"),
        NODES + "Total,1266.75,,\n",
        NODES + NODES,
        ",Money,Place,\n" + NODES,
        '"","id","amount","city","label"\n"1","007",1234.5,"Köln","bad"\n'
        '"2","7",-2.25,"Köln","good"\n"3","NA",30,"Oslo",NA\n"4","Zoë",4.5,"Oslo","good"\n',
        '"amount" "city" "label"\n"007" 1234.5 "Köln" "bad"\n"7" -2.25 "Köln" "good"\n'
        '"NA" 30 "Oslo" NA\n"Zoë" 4.5 "Oslo" "good"\n',
        NODES.replace("id,amount", "account:ID,amount"),
    ],
)
def test_other_node_tables_give_the_clean_graph(read, nodes):
    assert read(nodes, EDGES)[0].fingerprint == read(NODES, EDGES)[0].fingerprint


@pytest.mark.parametrize(
    "edges",
    [
        "a b\nb c\nc d\n",
        "  a    b\n  b \t c\n c d  \n",
        "# Directed graph\n# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\na\tb\nb\tc\nc\td\n",
        "a b {'weight': 1, 'kind': 'x'}\nb c {}\nc d {'weight': 2, 'kind': 'x'}\n",
        "Links, May 2024\nsource,target\na,b\nb,c\nc,d\n",
        "who,whom\na,b\nb,c\nc,d\n",
        ",0,1\n0,a,b\n1,b,c\n2,c,d\n",
        "Id,Type,Target,Source\n0,Undirected,b,a\n1,Undirected,c,b\n2,Undirected,d,c\n",
        ":TYPE,:START_ID,:END_ID\nKNOWS,a,b\nKNOWS,b,c\nKNOWS,c,d\n",
        "ref,from_account,to_account\n1,a,b\n2,b,c\n3,c,d\n",
        "p,q,start,end\na,b,1,2\nb,c,1,2\nc,d,1,2\n",
    ],
)
def test_other_edge_lists_give_the_clean_graph(read, edges):
    graph, profile = read(edges=edges)
    assert (graph.pairs_only().fingerprint, profile.edge_rows) == (read()[0].fingerprint, 3)


@pytest.mark.parametrize(
    ("nodes", "ids"),
    [
        ("a,1,x\nb,2,y\nc,3,x\nd,3,y\n", "abcd"),
        ("z,1,x\na,1,x\nb,2,y\nc,3,x\nd,3,y\n", "zabcd"),
        ("a x\nb y\nc y\nd y\n", "abcd"),
        ("who,size,kind\na,1,x\nb,2,y\nc,3,x\nd,3,y\n", "abcd"),
        ("who,0,1,label\na,1,0,x\nb,0,1,y\nc,0,1,x\nd,1,1,y\n", "abcd"),
    ],
)
def test_a_header_is_told_from_a_node(read, nodes, ids):
    options = {"label_column": 3} if nodes.startswith("who,size") else {}
    assert read(nodes, **options)[0].ids == tuple(ids)


def test_an_unclear_header_is_settled_by_its_option(read, refusal):
    nodes = "who,2023,size,kind\na,1,1,x\nb,2,5,y\nc,3,2,x\nd,3,2,y\n"
    assert refusal(nodes).field == "nodes_header"
    assert read(nodes, nodes_header=1, label_column="kind")[0].table.column_names == [
        "2023",
        "size",
    ]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_text_that_is_not_utf8_needs_its_encoding(read, refusal, encoding):
    files = "id,label\na,хорошо\nb,плохо\n".encode(encoding), "a,b\n".encode(encoding)
    assert refusal(*files).field == "encoding"
    assert read(*files, encoding=encoding)[0].classes == ("плохо", "хорошо")


def test_a_cell_may_be_longer_than_the_csv_module_allows(read):
    vector = ",".join(["0.5"] * 40_000)
    graph, _ = read(f'id,v,label\na,"{vector}",x\nb,"{vector}",y\n', "a,b\n")
    assert len(graph.table["v"][0]) == 40_000


def test_importing_the_reader_leaves_the_csv_limit_alone():
    code = "import csv; n = csv.field_size_limit(); from gcensor_core import read_graph\n"
    subprocess.run([sys.executable, "-c", code + "assert csv.field_size_limit() == n"], check=True)


@pytest.mark.parametrize(
    "nodes",
    [
        "1 1,0,1 x\n2 0,0,1 y\n",
        "1,a;b,x\n2,a;c,y\n",
        "1;0,5;x\n2;1,5;y\n",
        '1\t"Hi, he said\tx\n2\tfive feet 3"\ty\n',
    ],
)
def test_marks_inside_a_cell_do_not_move_its_borders(read, nodes):
    graph, _ = read(nodes, "1 2\n")
    assert (graph.ids, graph.classes) == (("1", "2"), ("x", "y"))


def test_quoted_cells_may_hold_anything(read):
    nodes = 'id,label\n"a,1",x\n"b ""2""",y\n"c\n3",x\n5" disk,y\n'
    graph, _ = read(nodes, 'source,target\n"a,1","c\n3"\n')
    assert graph.ids == ("a,1", 'b "2"', "c\n3", '5" disk')


@pytest.mark.parametrize(
    ("nodes", "field", "message"),
    [
        ("", "nodes", "empty"),
        ("id,label\n", "nodes", "no nodes"),
        ("id\na\nb\n", "delimiter", "one column"),
        ("id,f,label\na,1,x\n\nb,2\nc,3,x\n", "nodes", "Row 4 of my nodes has 2 cells"),
        ('id,label\na,x\nb,"y\nc,x\nd,y\n', "nodes", "Line 3 "),
        ("id,label\na,x\n,y\n", "nodes", "no id in the column 'id' in row 3"),
        ("id,f,label\na,1,x\nb,1,y\n\na,2,x\n", "nodes", "rows 2 and 5"),
        ('[{"id": 1}]', "nodes", "JSON"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "nodes", "LFS"),
        (bytes(range(256)), "encoding", "not UTF-8 text"),
        (gzip.compress(NODES.encode(), mtime=0)[:-12], "nodes", "cut short"),
        ("<graphml/>", "nodes", "give it as graph"),
        ("id,label\nq,x\nr,y\n", "edges", "No edge"),
        ("id,name,label\n1,a,x\n2,b,y\n3,c,x\n", "edges", "fit the column 'name'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(refusal, nodes, field, message):
    error = refusal(nodes)
    assert error.field == field and message in error.message
