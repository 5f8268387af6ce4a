"""What an explanation says of each pair's rows, in every format."""

import json
from collections import Counter
from decimal import Decimal
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from gcensor_core import Graph, Predictor, fit
from gcensor_core.answers.explanation import Explanation
from gcensor_core.explain import rows
from gcensor_service.cli.explanation import show_explanation
from payments import ALONE, HUB, LEAF, PAYMENTS, graph_of, moved, pair, payment, trained
from support import small_graph, small_spec

MARKUP = "<script>x</script>\x1b[2J"


def as_listed(row):
    return row.model_dump(exclude={"added"})


def own_edge(answer, neighbour):
    return next(edge for edge in answer.edges if (edge.source, edge.hop) == (neighbour, 1))


def test_each_pair_lists_its_rows_as_they_were_given_the_added_and_the_latest_first():
    added = [payment(HUB, ALONE), payment("a1", HUB, time="2020-01-01T12:30:00", amount=None)]
    answer, ways = trained().explain(HUB, add_edges=added), set()
    for edge in answer.edges:
        new, old = (
            [row for row in part if pair(row) == {edge.source, edge.target}]
            for part in (added, PAYMENTS)
        )
        wanted = new + sorted(old, key=lambda row: row["time"], reverse=True)
        assert list(map(as_listed, edge.rows)) == wanted and edge.rows_total == len(wanted)
        assert [row.added for row in edge.rows] == [True] * len(new) + [False] * len(old)
        counts = Counter(row["type"] for row in wanted)
        assert [counts[name] for name in edge.types] == sorted(counts.values(), reverse=True)
        senders = {"forward": {edge.source}, "backward": {edge.target}}
        assert {row["source"] for row in wanted} == senders.get(edge.direction, pair(wanted[0]))
        ways.add(edge.direction)
    assert ways == {"forward", "backward", "both"}
    assert Explanation.model_validate_json(answer.model_dump_json()) == answer


def test_a_pair_with_very_many_rows_lists_each_kind_and_counts_them_all(monkeypatch):
    many = [payment(ALONE, HUB, time=f"2024-05-{day:02}T00:00:00") for day in range(1, 31)]
    rare = payment(HUB, ALONE, "refund", "2023-01-01T00:00:00")
    predictor = moved(trained(), graph_of("payments", [*many, rare]))
    edge = own_edge(predictor.explain(HUB), ALONE)
    assert (edge.rows_total, edge.direction, edge.types) == (31, "both", ("wire", "refund"))
    assert list(map(as_listed, edge.rows)) == [*many[:-10:-1], rare]
    monkeypatch.setattr(rows, "ANSWER_BYTES", 0)
    answer = predictor.explain(HUB)
    assert {len(edge.rows) for edge in answer.edges} == {1}
    assert own_edge(answer, ALONE).rows_total == 31


def test_a_graph_leaves_out_the_fields_that_it_lacks():
    extra = {"direction", "types", "rows", "rows_total"}
    for kind, wanted in (("featureless", set()), ("undirected", extra - {"direction"})):
        edges = json.loads(trained(kind).explain(HUB).model_dump_json())["edges"]
        assert all(edge.keys() & extra == wanted for edge in edges)


def test_the_frame_and_graphml_have_a_line_for_each_row_with_the_users_columns():
    answer = trained().explain(HUB)
    listed = [(edge, row) for edge in answer.edges for row in edge.rows]
    wanted = Counter((r.source, r.target, r.type, r.columns["amount"], e.effect) for e, r in listed)
    frame = answer.to_frame(rows=True)[["source", "target", "type", "amount", "effect"]]
    assert Counter(frame.itertuples(False, None)) == wanted
    graph = nx.parse_graphml(answer.render("graphml"))
    found = [(a, b, e["type"], e["amount"], e["effect"]) for a, b, e in graph.edges(data=True)]
    assert graph.is_directed() and Counter(found) == wanted
    assert answer.to_frame()["direction"].tolist() == [edge.direction for edge in answer.edges]


@pytest.mark.parametrize("ends", [(ALONE, LEAF), (LEAF, ALONE)])
def test_an_arrowhead_points_at_the_receiver_and_hover_text_has_the_row(ends):
    answer = trained(encoder__layers=1).explain(ALONE, add_edges=[payment(*ends)])
    panel = ElementTree.fromstring(answer.render()).find(".//*[@class='ego']")
    titled = {part[0].text.split()[0]: part for part in panel.iterfind(".//{*}circle/{*}title/..")}
    at = {name: complex(float(p.get("cx")), float(p.get("cy"))) for name, p in titled.items()}
    [head] = panel.iterfind(".//{*}polygon")
    tip = complex(*map(float, head.get("points").split()[0].split(",")))
    assert min(at, key=lambda name: abs(at[name] - tip)) == ends[1]
    text = "wire, 2024-03-01, amount 50, channel Web, added"
    assert panel.find(".//{*}path/{*}title").text.splitlines()[1] == text
    assert "wire" in panel.itertext() and f"<td>{text}</td>" in answer.render("html")


def test_odd_types_names_and_values_stay_text_and_take_no_fields_place(capsys):
    plain = small_graph()
    count = plain.edge_index.shape[1]
    columns = {
        MARKUP: [MARKUP] * count,
        "weight": np.arange(count) / 2,
        "effect": [float("nan")] * count,
        "price": [Decimal("1.50")] * count,
        "tags": [["a", "b"]] * count,
    }
    data = {"edge_type": [MARKUP] * count, "edge_time": np.arange(count)}
    graph = Graph.from_edges(
        plain.edge_index, plain.x, plain.y, **data, edge_columns=pa.table(columns)
    )
    predictor = Predictor(fit(small_spec(train__epochs=1), graph), graph)
    answer = predictor.explain(0, top=5)
    row = json.loads(answer.model_dump_json())["edges"][0]["rows"][0]
    assert row["columns"] == dict(
        zip(columns, [MARKUP, row["time"] / 2, None, "1.50", ["a", "b"]], strict=True)
    )
    show_explanation(answer, "model/1")
    table = capsys.readouterr().out
    for text in (answer.render(), answer.render("html"), answer.render("graphml")):
        assert "<script>" not in text and "&lt;script&gt;" in text and "\x1b" not in text
    assert "↔" in table and "2 rows: <script>" in table and "\x1b" not in table
    *_, edge = next(iter(nx.parse_graphml(answer.render("graphml")).edges(data=True)))
    assert (edge["weight"], edge["weight_column"]) == (edge["probability"], edge["time"] / 2)
    with pytest.raises(ValueError, match=r"not a time\. Give a number"):
        predictor.predict([0], (), [{"source": 0, "target": 59, "time": "2024-01-31"}])
