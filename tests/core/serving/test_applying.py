import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from torch_geometric.data import HeteroData

from gcensor_core import Bundle, Graph, Predictor, export_model, fit, load_model, report_version
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import rows_in
from support import small_graph, small_spec
from weeks import applied, by_id, graph_from, grown, tables, trained

STORED = Path(__file__).parents[2] / "stored" / "v1"
KINDS = [{}, {"method__predict_on": "positive"}, {"split__kind": "time"}]


def ids_in(predictor, part):
    return {predictor.graph.id_of(row) for row in rows_in(predictor.bundle.split, part)}


def scrambled(frame):
    return frame.sample(frac=1, random_state=0)[frame.columns[::-1]]


@pytest.mark.parametrize("values", KINDS, ids=["default", "positive", "time"])
def test_the_order_and_spelling_of_rows_columns_and_classes_change_nothing(values):
    parent, (accounts, payments) = trained(**values), tables()
    accounts["label"] = accounts["label"].where(accounts["id"].isin(ids_in(parent, "train")))
    accounts["label"], accounts["channel"] = (accounts[c].str.upper() for c in ("label", "channel"))
    payments["type"] = payments["type"].replace({"wire": "Wire"})  # which now sorts first
    accounts = scrambled(accounts.rename(columns={"balance": "Balance"}))
    child = applied(parent, graph_from(accounts, scrambled(payments), ("HONEST", "FRAUD")))
    pd.testing.assert_frame_equal(by_id(child), by_id(parent), atol=1e-6, rtol=0)
    assert child.graph_warnings == []


def test_every_label_is_an_input_but_never_a_nodes_own_nor_a_judged_one():
    accounts, payments = grown()
    child = applied(trained(), graph_from(accounts, payments))
    test = accounts["id"].isin(ids_in(child, "test"))
    hidden = accounts.assign(label=accounts["label"].mask(test))
    blind = applied(trained(), graph_from(hidden, payments))
    assert np.allclose(np.exp(child.outcomes("test")[0]), blind.predict_all()[test], atol=1e-6)
    assert not np.allclose(child.predict_all()[test], blind.predict_all()[test], atol=1e-3)

    node = max(sorted(ids_in(child, "test")), key=lambda n: (payments["source"] == n).sum())
    row = child.graph.row_of(node)
    accounts.loc[row, "label"] = {"fraud": "honest", "honest": "fraud"}[accounts["label"][row]]
    flipped = applied(trained(), graph_from(accounts, payments))
    changed = np.abs(flipped.predict_all() - child.predict_all()).max(1) > 1e-7
    assert changed.any() and not changed[row]


def test_learnt_nodes_are_remembered_through_a_week_of_absence(tmp_path):
    parent, (accounts, payments) = trained(), grown()
    learnt = ids_in(parent, "train") | ids_in(parent, "val")
    away = graph_from(accounts[~accounts["id"].isin(learnt)], payments)
    second = applied(parent, away, dataset="bank/2")
    assert "No labelled node has the id" in second.graph_warnings[0]
    export_model(second.bundle, away, tmp_path / "model")
    third = applied(load_model(tmp_path / "model"), graph_from(accounts, payments))
    assert [ids_in(third, p) for p in ("train", "val")] == [
        ids_in(parent, p) for p in ("train", "val")
    ]
    assert ids_in(third, "test") == set(accounts.dropna(subset="label")["id"]) - learnt
    report = report_version(third)
    assert report == report_version(applied(parent, graph_from(accounts, payments)))
    assert (third.bundle.spec.dataset, report.drift.trained_on) == ("bank/2", "small")
    assert parent.bundle.origin is None


@pytest.mark.parametrize("labels", [None, "honest"])
def test_it_answers_everything_with_one_class_or_no_labels(labels):
    accounts, payments = tables(60, 1, "b")
    child = applied(trained(), graph_from(accounts.assign(label=labels), payments))
    report = report_version(child)
    assert (report.test_nodes, "accuracy" in report.test) == (60 * bool(labels), bool(labels))
    assert labels or "No node has a label" in report.warnings[0]
    assert child.evaluate("val") == {} and np.sum(child.diagnose("val").confusion) == 0
    assert child.quality("val", 10).scorer.kept[0] is not None
    child.warm_up()
    new = {"new_nodes": [{"id": "n", "features": {"balance": 1}}]}
    edge = {"source": "n", "target": "b1", "type": "wire", "columns": {"amount": 5}}
    assert child.explain("n", add_edges=[edge], **new).edges[0].target in ("n", "b1")
    assert child.explain("b1").prediction.probabilities == child.predict_one("b1").probabilities


def test_extra_columns_are_ignored_and_named():
    accounts, payments = tables()
    child = applied(trained(), graph_from(accounts.assign(leak=1.0), payments.assign(note="x")))
    assert by_id(child).equals(by_id(applied(trained(), graph_from(accounts, payments))))
    assert "'leak'" in child.graph_warnings[0] and "'note'" in child.graph_warnings[1]


def test_a_column_of_blanks_and_an_absent_type_of_edge_are_no_fault():
    accounts, payments = tables()
    graph = graph_from(accounts.assign(balance=None), payments[payments["type"] == "wire"])
    child = applied(trained(), graph)
    assert child.predict(["a1"], add_edges=[{"source": "a1", "target": "a2", "type": "card"}])
    worst = report_version(child).drift.columns[0]
    assert (worst.column, worst.bins[-1].label, worst.bins[-1].now) == ("balance", "(missing)", 1)


A, P = tables(40)
FAULTS = {
    "lacks the node column 'balance'.*Add it": (A.drop(columns="balance"), P),
    "lacks the edge columns 'amount', 'fee'": (A, P.drop(columns=["amount", "fee"])),
    "'channel' was of the kind category.*number.*category_columns": (A.assign(channel=2), P),
    "edge column 'fee' was of the kind number": (A, P.assign(fee="low")),
    "new class 'mule'": (A.replace({"fraud": "mule"}), P, ("mule", "honest")),
    "undirected.*`directed` set to true": (A, P, ("fraud", "honest"), False),
    "new type 'cash'": (A, P.replace({"card": "cash"})),
    "no types.*edge_type_column": (A, P.drop(columns="type")),
    "no times.*edge_time_column": (A, P.drop(columns="time")),
    "are milliseconds.*trained on seconds": (A, P.assign(time=P["time"] * 1000)),
    "no edges": (A, P[:0]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_graph_that_the_model_cannot_read_is_refused_by_name(message):
    with pytest.raises(InputError, match=message):
        applied(trained(), graph_from(*FAULTS[message]))


def test_a_matrix_must_be_as_wide_and_is_no_table():
    graph = small_graph()
    parent = Predictor(fit(small_spec(train__epochs=1), graph), graph)
    assert "row numbers" in applied(parent, small_graph(1, 80)).graph_warnings[0]
    with pytest.raises(InputError, match="has 5 features, and the model reads 24"):
        applied(parent, graph.with_features(graph.x[:, :5]))
    featureless = Graph.from_edges(
        graph.edge_index, None, graph.y, classes="abc", table=pa.table({})
    )
    with pytest.raises(InputError, match="reads a matrix of 24"):
        applied(parent, featureless)
    with pytest.raises(InputError, match="matrix without names"):
        applied(trained(), Graph.from_edges([[0], [1]], np.eye(2), [0, 0], classes=["fraud"]))


def test_types_of_node_are_matched_by_name():
    x = {"user": torch.randn(30, 3), "shop": torch.randn(8, 2)}
    ends = torch.stack([torch.randint(30, (60,)), torch.randint(8, (60,))])

    def graph_of(*order):
        data = HeteroData({name: {"x": x[name]} for name in order})
        data["user"].y, data["user", "buys", "shop"].edge_index = torch.arange(30) % 2, ends
        return Graph.from_pyg(data)

    graph = graph_of("user", "shop")
    parent = Predictor(fit(small_spec(train__epochs=1, inputs__labels=False), graph), graph)
    child = applied(parent, graph_of("shop", "user"))
    pd.testing.assert_frame_equal(by_id(child), by_id(parent), atol=1e-6, rtol=0)
    new = {"new_nodes": [{"id": "user:n", "features": {"x": [1, 2, 3]}}]}
    assert child.predict(["user:n"], **new) == parent.predict(["user:n"], **new)
    assert child.candidates.tolist() == list(range(8, 38))
    ours, theirs = (
        {(c.column, c.of): c.value for c in model.reasons("user:3").columns if c.kind == "column"}
        for model in (child, parent)
    )
    assert ours == theirs and ours["user:2", "node"] == pytest.approx(x["user"][3, 2].item())


@pytest.mark.parametrize(
    "name", ["featureless", "table", "time", "gcn", "grace", "mlp", "deepwalk"]
)
def test_a_bundle_of_format_1_is_applied_unless_it_stores_vectors(name, tmp_path):
    stored = json.loads((STORED / "models" / name / "expected.json").read_text())
    graph = Graph.load(STORED / "graphs" / stored["graph"])
    parent = Predictor(Bundle.load(STORED / "models" / name / "bundle"), graph)
    if name == "deepwalk":
        with pytest.raises(InputError, match="stores a vector for each node"):
            applied(parent, graph)
        return
    applied(parent, graph).bundle.save(tmp_path / "child")
    child = Predictor(Bundle.load(tmp_path / "child"), graph)
    assert np.array_equal(child.predict_all(), parent.predict_all())
    report = report_version(child)
    assert report.test == parent.evaluate() and report.warnings == []
    assert {column.psi for column in report.drift.columns} == {0}


def test_plain_edges_and_a_new_type_are_read_where_the_model_has_a_place_for_them():
    base = small_graph()
    ends = base.edge_index[:, base.edge_index[0] < base.edge_index[1]]

    def trained_on(ends, **edges):
        graph = Graph.from_edges(ends, base.x, base.y, classes="abc", directed=False, **edges)
        return Predictor(fit(small_spec(train__epochs=1, inputs__labels=False), graph), graph)

    repeats = trained_on(np.hstack([ends, ends[:, :1]]))
    removed = {"nodes": range(60), "remove_edges": [tuple(ends[:, 0])]}
    assert applied(repeats, base).predict(**removed) == repeats.predict(**removed)

    types = np.array([*"aabbccddeeffgghi"])[np.arange(ends.shape[1]) % 16]
    many, renamed = trained_on(ends, edge_type=types), np.where(types == "i", "new", types)
    graph = Graph.from_edges(ends, base.x, base.y, classes="abc", edge_type=renamed)
    child = applied(many, graph)
    assert np.array_equal(child.predict_all(), many.predict_all())
    assert "new type 'new'" in child.graph_warnings[0]
