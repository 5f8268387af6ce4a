import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from gcensor_core import Graph
from gcensor_core.answers.profile import Profile
from gcensor_core.base.errors import InputError

PAYMENTS = pd.DataFrame(
    {
        "source": [*"baacd"],
        "target": [*"abbbc"],
        "type": ["pay", "pay", "Pay", "refund", None],
        "amount": [1.5, 20, 30, 4, 5],
        "time": ["2024-01-03", "2024-01-01", "2024-01-02", "2024-01-04", "2024-01-05"],
    }
)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def network(kind=nx.MultiDiGraph):
    graph = kind()
    for node, size, label in zip("abcd", (1.5, 2.5, 4.0, 8.0), "xyxy", strict=True):
        graph.add_node(node, size=size, **{"class": label})
    for row in PAYMENTS.rename(columns={"type": "relation"}).to_dict("records"):
        data = {name: value for name, value in row.items() if pd.notna(value)}
        graph.add_edge(data.pop("source"), data.pop("target"), **data)
    return graph


def test_every_row_is_kept_with_its_type_time_and_columns(read):
    graph, p = read(edges=PAYMENTS.to_csv(index=False))
    edges = graph.edge_table
    assert edges.ends.T.tolist() == [[0, 1], [0, 1], [1, 0], [2, 1], [3, 2]]
    assert edges.columns["amount"].to_pylist() == [20, 30, 1.5, 4, 5]
    assert np.diff(edges.time).tolist() == [86400] * 4
    assert (p.directed, p.edges, p.parallel_edges, p.repeated_edges) == (True, 3, 1, 2)
    assert p.edge_types == {"pay": 3, "refund": 1, "untyped": 1}
    assert (p.edge_times.first, p.edge_times.last) == ("2024-01-01", "2024-01-05")
    assert [(c.column, c.kind) for c in p.edge_columns] == [("amount", "number")]
    assert (p.columns.edge_type, p.columns.edge_time) == ("type", "time")
    assert graph.pairs_only().fingerprint == read()[0].fingerprint


@pytest.mark.parametrize(
    "files",
    [
        lambda: {"edges": written(PAYMENTS.astype({"time": "M8[s]"}).to_parquet)},
        lambda: {"edges": written(lambda file: PAYMENTS.to_excel(file, index=False))},
        *(
            lambda write=write: {"graph": written(lambda file: write(network(), file))}
            for write in (nx.write_graphml, nx.write_gexf, nx.write_gml)
        ),
        lambda: {"edges": written(lambda file: nx.write_edgelist(network(), file))},
    ],
    ids=["Parquet", "xlsx", "GraphML", "GEXF", "GML", "edge list"],
)
def test_every_format_gives_the_same_edges(read, files):
    assert read(**files())[0].fingerprint == read(edges=PAYMENTS.to_csv())[0].fingerprint


def test_an_npz_has_edge_data_under_the_names_of_pyg(read):
    edges = {"edge_type": [1, 0, 1], "edge_time": [7, 8, 9]}
    arrays = {"edge_index": [[0, 0, 2], [1, 1, 1]], "y": [0, 1, 0], **edges}
    file = written(lambda file: np.savez(file, **arrays, edge_attr=np.eye(3)[:, :2]))
    graph, profile = read(graph=file)
    assert profile.edge_types == {"0": 1, "1": 2} and profile.edge_columns[0].width == 2
    assert profile.directed and graph.edge_table.time.tolist() == [8, 7, 9]
    assert read(graph=file, edge_time_column="none", directed=False)[1].edge_times is None
    weighted = written(lambda file: np.savez(file, adj=[[0, 3], [3, 0]], y=[0, 1]))
    assert read(graph=weighted)[0].edge_table.columns.to_pydict() == {"edge_weight": [3]}


@pytest.mark.parametrize(
    ("edges", "options", "rows", "why"),
    [
        ("a,b\nc,b\n", {}, [[0, 1], [2, 1]], "directed, because some edges are listed one way"),
        ("a,b\nb,c\nc,c\n", {}, None, "undirected, because each edge is listed from the lower"),
        ("a,b\nb,a\n", {}, None, "undirected, because every edge is listed both ways"),
        ("a,b,1\nb,a,2\n", {}, [[0, 1], [1, 0]], "directed, because edges are listed both ways"),
        ("a,b\nb,c\n", {"directed": "true"}, [[0, 1], [1, 2]], "directed, because the option"),
        ("a,b\nc,b\n", {"directed": False}, None, "undirected, because the option"),
        ("u,v,Type\na,b,Undirected\nc,b,Undirected\n", {}, None, "undirected, because the file"),
        ("u,v,Type\na,b,Directed\n", {}, [[0, 1]], "directed, because the file"),
        ("u,v,Type\na,b,Directed\nb,c,Undirected\n", {}, [[0, 1], [1, 2], [2, 1]], "directed"),
    ],
)
def test_the_profile_says_whether_edges_are_directed_and_why(read, edges, options, rows, why):
    graph, profile = read(edges=edges, **options)
    assert profile.direction.startswith(f"Edges are {why}") and profile.directed == bool(rows)
    assert (graph.edge_table and graph.edge_table.ends.T.tolist()) == rows


def test_a_graph_file_may_declare_no_direction(read):
    _, p = read(graph=written(lambda file: nx.write_graphml(network(nx.MultiGraph), file)))
    assert (p.directed, p.parallel_edges) == (False, 2) and "the file" in p.direction


def test_a_type_called_directed_is_no_direction(read):
    _, profile = read(edges="source,target,type\na,b,directed\nb,c,acted\n")
    assert profile.edge_types == {"acted": 1, "directed": 1}


def test_a_third_column_without_a_header_is_a_column(read):
    assert read(edges="a b 0.5\nb c 2\n")[0].edge_table.columns["column_3"].to_pylist() == [0.5, 2]


def test_ids_and_constants_are_no_edge_data(read):
    rows = [f"{a},{b},T{n},{900 + 7 * n},1" for n, (a, b) in enumerate(["ab", "ba"] * 4)]
    _, profile = read(edges="\n".join(["source,target,reference,txn_id,weight", *rows]))
    assert not profile.edge_columns
    assert [(entry.column, entry.reason, entry.of) for entry in profile.left_out] == [
        ("reference", "id-like", "edges"),
        ("txn_id", "id-like", "edges"),
        ("weight", "constant", "edges"),
    ]


def test_options_name_the_columns_of_either_table(read, refusal):
    edges = "source,target,size,via,year,at\na,b,1,web,2020,5\nb,c,2,app,2021,6\n"

    def kinds(**options):
        _, p = read(edges=edges, **options)
        return [[c.kind for c in columns] for columns in (p.feature_columns, p.edge_columns)]

    assert kinds() == [["number"], ["number", "category", "number"]]
    assert kinds(ignore_columns="size,via") == [[], ["number"]]
    assert kinds(ignore_columns="2") == [[], ["number", "category", "number"]]
    assert kinds(category_columns="edges.size,edges.6") == [["number"], ["category"] * 3]
    _, p = read(edges=edges, edge_type_column="via", edge_time_column="at")
    assert [*p.edge_types, p.edge_times.last, p.edge_columns[1].column] == ["app", "web", 6, "year"]
    assert "Did you mean 'via'" in refusal(edges=edges, ignore_columns="vias").message
    assert refusal(edges=edges, edge_time_column="via").field == "edge_time_column"
    assert "already the source" in refusal(edges=edges, edge_type_column="source").message


def test_a_column_that_gives_the_label_of_an_end_away_is_reported(read):
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": range(200), "label": np.arange(200) % 4 == 0})
    edges = pd.DataFrame({"source": np.arange(1000) % 200, "target": rng.integers(200, size=1000)})
    edges["amount"] = rng.random(1000)
    # Only one payment of each fraudster is flagged.
    edges["alert"] = np.where((edges.source % 4 == 0) & (edges.index < 200), "raised", "clear")
    _, profile = read(nodes.to_csv(index=False), edges.to_csv(index=False))
    assert any("leak through the edges' 'alert', which" in w for w in profile.warnings)


DATED_NODES = "id,date,size,label\na,2024-01-01,1,x\nb,2024-01-02,2,y\nc,2024-01-03,3,x\n"


def test_epoch_milliseconds_are_put_on_the_clock_of_dated_nodes(read, tmp_path):
    graph, _ = read(DATED_NODES, "source,target,time\na,b,1704153600000\nb,c,1704240000000\n")
    assert graph.edge_table.time.tolist() == graph.node_times[1:].tolist()
    graph.save(tmp_path / "graph")
    assert Graph.load(tmp_path / "graph").edge_clock.shown(graph.time[1]) == 1704153600000


def test_a_time_split_refuses_two_clocks(read):
    edges = "source,target,day\na,b,1\nb,c,2\n"
    graph, profile = read(DATED_NODES, edges)
    assert any("one clock" in warning for warning in profile.warnings)
    with pytest.raises(InputError, match="time_column set to none"):
        _ = graph.node_times
    assert read(DATED_NODES, edges, time_column="none")[0].node_times.tolist() == [1, 1, 2]


def test_a_profile_stored_without_edge_data_still_opens(read):
    profile = read(edges=PAYMENTS.to_csv())[1]
    required = {name for name, field in Profile.model_fields.items() if field.is_required()}
    assert not required & {"directed", "direction", "parallel_edges", "node_types", "edge_types"}
    stored = Profile.model_validate(profile.model_dump(include=required))
    assert not (stored.directed or stored.edge_columns or stored.edge_times)


def test_epoch_microseconds_are_a_time_and_no_code(read):
    edges = "source,target,timestamp\na,b,1704153600000000\nb,c,1704240000000000\n"
    graph, _ = read(DATED_NODES, edges)
    assert graph.edge_table.time.tolist() == graph.time[1:].tolist()


def test_parquets_whole_numbers_that_are_stated_to_be_dates_are_not_seconds(read):
    edges = pd.DataFrame({"source": [*"ab"], "target": [*"bc"], "day": [20240102, 20240103]})
    graph, _ = read(DATED_NODES, written(edges.to_parquet), date_columns="day")
    assert graph.edge_table.time.tolist() == graph.time[1:].tolist()
