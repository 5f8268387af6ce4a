import pandas as pd
import pytest

from gcensor_core import read_graph
from gcensor_core.base.errors import InputError
from gcensor_core.sources.options import Limits, TooLargeError

USERS = "id,age,town,label\n1,30,Rome,x\n2,41,Oslo,y\n3,52,Rome,x\n"
ITEMS = "sku,age,colour\n3,2,red\n1,5,blue\n2,7,red\n"
NODES = {"user": USERS, "item": ITEMS}
RATES = "source,target,stars\n3,3,5\n1,2,1\n"


@pytest.fixture
def read(tmp_path):
    def written(tables):
        if isinstance(tables, dict):
            return {kind: written(table) for kind, table in tables.items()}
        (path := tmp_path / f"table-{len(list(tmp_path.iterdir()))}").write_text(tables)
        return path

    return lambda nodes, edges, **options: read_graph(written(nodes), written(edges), **options)


def listed(graph):
    edges = graph.edge_table
    types = [None] * len(edges) if edges.type is None else [edges.types[t] for t in edges.type]
    return [(*map(graph.id_of, ends), kind) for ends, kind in zip(edges.ends.T, types, strict=True)]


def test_each_type_has_its_own_ids_and_columns(read):
    graph, p = read(NODES, {"user:rates:item": RATES})
    assert listed(graph) == [("user:1", "item:2", "rates"), ("user:3", "item:3", "rates")]
    assert graph.y.tolist() == [0, 1, 0, -1, -1, -1]
    assert graph.table.to_pydict() == {
        "node_type": ["user"] * 3 + ["item"] * 3,
        "user.age": [30, 41, 52, None, None, None],
        "town": ["rome", "oslo", "rome", None, None, None],
        "item.age": [None, None, None, 2, 5, 7],
        "colour": [None, None, None, "red", "blue", "red"],
    }
    assert (p.node_types, p.edge_types, p.directed) == ({"user": 3, "item": 3}, {"rates": 2}, True)
    assert (p.columns.id, p.columns.label) == ("user.id, item.sku", "user.label")
    data = graph.to_pyg()
    assert data["user", "rates", "item"].edge_index.tolist() == [[0, 2], [2, 0]]
    assert data["item"].node_ids == ["3", "1", "2"] and data.validate()


@pytest.mark.parametrize(
    "edges",
    [
        {("user", "rates", "item"): RATES},
        {"user:rates:item": "item_id,userId\n3,3\n2,1\n"},
        {"rates": "order,user_id,item_id\n7,3,3\n8,1,2\n"},
        "users,sku\n3,3\n1,2.0\n",
        ":START_ID(User),:END_ID(Item)\n3,3\n1,2\n",
        "user:3 item:3\nuser:1 item:2\n",
        "source,source_type,target,target_type\n3,user,3,item\n1,User,2,Item\n",
    ],
)
def test_the_types_that_edges_join_are_said_or_found(read, edges):
    graph, _ = read(NODES, edges)
    assert [row[:2] for row in listed(graph)] == [("user:1", "item:2"), ("user:3", "item:3")]


def test_ids_that_only_one_table_has_need_no_type_and_a_table_may_be_only_ids(read):
    graph, _ = read({"user": USERS, "town": "name\nNew York\nRome\n"}, "1,New York\nRome,2\n")
    assert [row[:2] for row in listed(graph)] == [
        ("user:1", "town:New York"),
        ("town:Rome", "user:2"),
    ]


def test_tables_of_edges_share_a_column_that_they_write_alike(read):
    edges = {
        "pays": "u,v,amount,note\n2,1,5,7\n3,1,6,8\n",
        "knows": "u,v,amount,note\n1,2,0.5,a\n2,3,1,b\n",
    }
    graph, profile = read(USERS, edges)
    assert graph.edge_table.columns.column_names == ["amount", "pays.note", "knows.note"]
    # Only `knows` is listed from the lower id to the higher, so it alone counts both ways.
    assert profile.directed and profile.edge_types == {"knows": 4, "pays": 2}
    assert graph.ids == ("1", "2", "3") and ("2", "1", "knows") in listed(graph)


def test_undirected_tables_may_be_listed_in_different_ways(read):
    _, profile = read(USERS, {"once": "1,2\n2,3\n", "twice": "1,3\n3,1\n"})
    assert not profile.directed and profile.edge_types == {"once": 2, "twice": 1}


def test_options_name_the_columns_of_one_table_or_of_all(read):
    edges = {"user:rates:item": RATES}
    graph, p = read(NODES, edges, label_column="colour", ignore_columns="user.age,stars")
    assert (graph.classes, graph.y.tolist()) == (("blue", "red"), [-1, -1, -1, 1, 0, 1])
    assert graph.table.column_names == ["node_type", "town", "label", "age"]
    assert [entry.column for entry in p.left_out] == ["user.age", "user:rates:item.stars"]
    graph, _ = read(NODES, edges, label_column="town,colour")
    assert (graph.classes, graph.y.tolist()) == (
        ("Oslo", "Rome", "blue", "red"),
        [1, 0, 1, 3, 2, 3],
    )


def test_the_sheets_of_a_workbook_are_found_by_their_types(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "shop.xlsx") as writer:
        pd.DataFrame({"id": [1, 2], "label": [*"xy"]}).to_excel(
            writer, sheet_name="Users", index=False
        )
        pd.DataFrame({"id": [1]}).to_excel(writer, sheet_name="Items", index=False)
        pd.DataFrame({"user": [2], "item": [1]}).to_excel(writer, sheet_name="Rates", index=False)
    graph, _ = read_graph({"user": book, "item": book}, {"rates": book})
    assert listed(graph) == [("user:2", "item:1", "rates")]


@pytest.mark.parametrize(
    ("nodes", "edges", "field", "message"),
    [
        (NODES, {"rates": RATES}, "edges.rates", "a type such as 'user:rates:item'"),
        (NODES, {"user:rates:film": RATES}, "edges.user:rates:film", "one of 'user', 'item'"),
        (NODES, "user_id,item_id,to_user\n1,1,1\n", "edges", "could all hold its ends"),
        (USERS, {"user:rates:item": RATES}, "edges.user:rates:item", "nodes have no types"),
        ({"a:b": USERS}, RATES, "nodes", "cannot name a type"),
        ({"user": USERS, "User": USERS}, RATES, "nodes", "Two tables"),
        (NODES | {"item": ITEMS + "3,9,red\n"}, "user,item\n1,1\n", "nodes.item", "disagree"),
        (
            USERS,
            {"a": "u,v,day\n1,2,3\n", "b": "u,v,date\n1,2,2024-01-31\n"},
            "edge_time_column",
            "b.none",
        ),
    ],
)
def test_what_is_unclear_is_refused_with_its_cure(read, nodes, edges, field, message):
    with pytest.raises(InputError) as caught:
        read(nodes, edges)
    assert caught.value.field == field and message in caught.value.message


def test_tables_without_a_label_are_read_with_a_warning(read):
    graph, profile = read({"shop": ITEMS, "item": ITEMS}, "shop,item\n1,1\n")
    assert graph.classes == () and "name it in label_column" in " ".join(profile.warnings)


def test_the_tables_share_the_limit_on_size(read):
    with pytest.raises(TooLargeError, match="with the tables before it"):
        read(NODES, RATES, limits=Limits(unpacked_bytes=len(USERS) + 1))
