"""Next week's CSV files, whose values alone would suggest other kinds, roles or directions."""

import numpy as np
import pandas as pd
import pytest

from gcensor_core import Graph, Predictor, fit, read_graph, report_version
from gcensor_core.base.errors import InputError
from support import small_spec
from weeks import applied, by_id, tables

NOTES = ["late payment", "called about a late payment", "new card was sent to the branch"]
KINDS = {
    "category_columns": "channel,branch,consent,town",
    "number_columns": "balance,claim_no,amount,fee",
    "text_columns": "note",
    "tag_columns": "products",
    "boolean_columns": "active",
}


def week(count=100, seed=0):
    (accounts, payments), rng = tables(count, seed), np.random.default_rng(seed)
    return accounts.assign(
        branch=rng.choice(["10", "20", "1.10", "north", "south", "east", "west"], count),
        consent=rng.choice(["Yes", "No", "Partly"], count),
        town=[f"t{number}" for number in rng.integers(25, size=count)],
        claim_no=rng.integers(30, size=count),
        note=[f"{NOTES[row % 3]} on day {row}" for row in range(count)],
        products=rng.choice(["card;loan", "loan", "card", "7;loan;card", "7"], count),
        active=rng.choice(["true", "false"], count),
    ), payments


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(nodes, edges, **options):
        """Through a saved copy, as the service has it."""
        folder = tmp_path_factory.mktemp("week")

        def written(frame, name):
            if isinstance(frame, dict):
                return {kind: written(part, name + kind) for kind, part in frame.items()}
            frame.to_csv(folder / name, index=False)
            return folder / name

        graph, _ = read_graph(written(nodes, "nodes"), written(edges, "edges"), **options)
        graph.save(folder / "graph")
        return Graph.load(folder / "graph")

    return read


def trained(graph):
    spec = small_spec(method__name="supervised", train__epochs=1, train__fanout=None)
    return Predictor(fit(spec, graph), graph)


@pytest.fixture(scope="module")
def model(read):
    model = trained(read(*week()))
    for encoding in model.bundle.transform.encodings:
        option = f"{encoding.format.kind.removesuffix('s')}_columns"
        assert encoding.column in KINDS.get(option, "opened")
    return model


def same_answers(a, b):
    pd.testing.assert_frame_equal(by_id(a), by_id(b), atol=1e-6, rtol=0)


A, P = week(20, 1)
UP = P[P["source"] < P["target"]]
BOTH = pd.concat([UP, UP.rename(columns={"source": "target", "target": "source"})])
WEEKS = {
    "digits": (A.assign(branch=["10", "20", "30", "1.10"] * 5), P),
    "yes and no": (A.assign(consent=["Yes", "No"] * 10, active=[0, 1] * 10), P),
    "all different": (A.assign(town=[f"t{n}" for n in range(20)], claim_no=range(20)), P),
    "few words": (A.assign(note=[None] * 14 + [f"late {n}" for n in range(6)]), P),
    "one tag each": (A.assign(products=["card", "loan"] * 10), P),
    "one numeric tag": (A.assign(products=["7", None] * 10), P),
    "ascending": (A[::-1], UP),
    "both ways": (A, BOTH),
}


@pytest.mark.parametrize("name", WEEKS)
def test_a_week_is_read_as_if_the_models_kinds_and_direction_were_stated(read, model, name):
    guessed, stated = read(*WEEKS[name]), read(*WEEKS[name], directed=True, **KINDS)
    assert guessed.fingerprint != stated.fingerprint
    same_answers(applied(model, guessed), applied(model, stated))


def test_constant_and_empty_columns_keep_their_values(read, model):
    accounts = A.assign(channel="Web", balance=None, note=NOTES[1])
    payments = P.assign(type="wire", fee=0.25, amount=None)
    graph = read(accounts, payments)
    # An island of other values makes the columns vary, and changes no other node's answer.
    others, links = A[:2].assign(id=["x", "y"], channel="App"), P[:1].assign(source="x", target="y")
    whole = read(pd.concat([accounts, others]), pd.concat([payments, links.assign(type="card")]))
    child = applied(model, graph)
    expected = by_id(applied(model, whole)).drop(["x", "y"])
    pd.testing.assert_frame_equal(by_id(child), expected, atol=1e-6, rtol=0)
    assert child.graph_warnings == [] and report_version(child).drift.columns[0].score > 0.25
    assert read(accounts.assign(channel="App"), payments).fingerprint != graph.fingerprint


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("channel", [1, 2] * 10, "kind category.*kind number"),
        ("branch", np.linspace(0.01, 0.9, 20), "kind category.*kind number"),
        ("balance", ["low", "high"] * 10, "kind number.*kind category"),
        ("balance", "low", "kind number.*kind category"),
        ("balance", A["opened"], "kind number.*kind date"),
        ("opened", A["claim_no"] % 5, "kind date.*kind number"),
        ("active", [0, 2] * 10, "kind boolean.*kind number"),
        ("note", A["balance"], "kind text.*kind number"),
    ],
)
def test_a_real_change_of_kind_is_refused(read, model, column, cells, message):
    with pytest.raises(InputError, match=f"'{column}' was of the {message}"):
        applied(model, read(A.assign(**{column: cells}), P))


def test_a_stated_direction_is_not_overruled(read, model):
    with pytest.raises(InputError, match="Its edges are undirected"):
        applied(model, read(A, UP, directed=False))


def test_an_undirected_model_counts_an_edge_once_however_it_is_listed(read):
    model = trained(read(A, BOTH))
    expected = applied(model, read(A, BOTH))
    child = applied(model, read(A, BOTH[:-3]))
    assert "as undirected" in child.graph_warnings[0]
    same_answers(child, expected)


def test_a_week_without_labels_is_scored_but_not_trained_on(read, model):
    blank = read(A.assign(label=None, split="test"), P)
    absent = read(A.drop(columns="label"), P, label_column="none")
    same_answers(applied(model, blank), applied(model, absent))
    unseen = set(A["id"]) - {*model.learnt.train, *model.learnt.val}
    one_class = applied(model, read(A.assign(label="honest"), P))
    assert report_version(one_class).test_nodes == len(unseen) > 0
    for graph in (blank, absent):
        with pytest.raises(InputError, match="No node has a label, so there is nothing to train"):
            fit(small_spec(), graph)


@pytest.mark.parametrize("columns", [["balance"], ["channel", "balance"]], ids=["none", "false"])
def test_no_feature_stays_the_label_of_a_table_without_one(read, columns):
    model = trained(read(A[["id", "label", *columns]], P))
    expected = applied(model, read(A[["id", *columns]].assign(label=None), P))
    same_answers(applied(model, read(A[["id", *columns]], P)), expected)


def test_tables_of_several_types_keep_their_columns_names(read):
    shops = pd.DataFrame({"id": list("pqr"), "balance": [1.5, 2, 3], "trade": ["a", "b", "a"]})
    users, visits = A[["id", "label", "balance"]], P[["source"]].assign(target="p")

    def graph(users, shops):
        return read({"user": users, "shop": shops}, {"user:visits:shop": visits})

    model = trained(graph(users, shops))
    child = applied(model, graph(users.assign(label=None), shops.assign(balance=None, trade="a")))
    table = child.stored_graph.table
    assert table["user.balance"].to_pylist()[:20] == pytest.approx(A["balance"].tolist())
    assert table["shop.balance"].null_count == 23 and table["trade"].to_pylist()[20:] == ["a"] * 3
