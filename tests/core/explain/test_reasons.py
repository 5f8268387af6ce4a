import itertools
import json
import math
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint

import numpy as np
import pyarrow as pa
import pytest

import weeks
from gcensor_core import Bundle, Graph, Predictor, decide, fit
from gcensor_core.answers.reasons import Contribution, Counterfactual
from gcensor_core.answers.results import Prediction, WhatIf
from gcensor_core.base.interrupts import between_passes
from gcensor_core.data.node_types import NodeType
from gcensor_core.data.splits import rows_in
from gcensor_core.explain import effects
from gcensor_core.explain.reasons import contributions, counterfactual, reasoner
from gcensor_core.explain.reasons.summary import summarise
from gcensor_core.inference import masks
from gcensor_core.nn.encoder_config import LAYERS
from gcensor_core.serving.suggestions import suggest_nodes
from support import ROOT, neighbours, payments_graph, small_graph, small_spec

GRAPHS = {"plain": small_graph(), "sparse": small_graph(sparse=True), "payments": payments_graph()}
MODELS = [
    {"graph": "payments", "method__predict_on": "raw"},
    {"graph": "payments", "method__predict_on": "positive", "train__fanout": 3},
    {"graph": "sparse", "encoder__name": "gcn", "train__fanout": 4},
    {"encoder__name": "gat", "encoder__layers": 1},
    {"encoder__name": "gin", "encoder__layers": 3, "encoder__residual": True},
    {"method__name": "mlp"},
    {"method__name": "raw_features"},
    {"method__name": "mvgrl", "method__protocol": "linear_probe"},
]


@cache
def trained(graph="plain", **values):
    return Predictor(fit(small_spec(**{"train__epochs": 2} | values), GRAPHS[graph]), GRAPHS[graph])


def log_odds(prediction, label):
    rest = sum(p for other, p in prediction.probabilities.items() if other != label)
    return math.log(prediction.probabilities[label] / rest)


def entries(reasons):
    return {(entry.column, entry.of): entry for entry in reasons.columns}


def check(predictor, node, **edits):
    """The contributions add up, and the counterfactual is real and has no edge to spare."""
    answer = predictor.explain(node, reasons=True, **edits)
    reasons, label = answer.reasons, answer.prediction.label
    assert reasons.label == label and not any("rough" in warning for warning in answer.warnings)
    assert reasons.log_odds == pytest.approx(log_odds(answer.prediction, label), abs=1e-5)
    total = reasons.baseline + sum(entry.contribution for entry in reasons.columns)
    assert total == pytest.approx(reasons.log_odds, abs=1e-5)

    def without(pairs):
        gone = [*edits.get("remove_edges", []), *pairs]
        return predictor.predict([node], **edits | {"remove_edges": gone}).predictions[0]

    if (found := reasons.counterfactual) is not None:
        assert without(found.edges).probabilities == found.prediction.probabilities
        assert without(found.edges).label == found.prediction.label != label
        for spare in found.edges:
            assert without([pair for pair in found.edges if pair != spare]).label == label
    return answer


@pytest.mark.parametrize("values", MODELS, ids=lambda values: "-".join(map(str, values.values())))
def test_reasons_hold_for_every_kind_of_model_at_a_hub_and_without_edges(values):
    for node in ("0", "59"):
        check(trained(**values), node)


def test_reasons_hold_under_a_plugin(monkeypatch):
    point = EntryPoint("pyg_sage", "torch_geometric.nn:SAGEConv", "gcensor.encoders")
    monkeypatch.setitem(LAYERS._points, point.name, point)
    assert check(trained(encoder__name="pyg_sage"), "20").reasons.columns


def shapley_values(predictor, label, start, end):
    """Exact ones, of the ego's and the leaves' columns. A coalition is a star of new nodes."""
    coalitions = np.array(list(itertools.product([False, True], repeat=6)))
    edits = stars([np.where(has.reshape(2, 3), end, start) for has in coalitions])
    found = predictor.predict([f"ego{number}" for number in range(64)], **edits).predictions
    worth = np.array([log_odds(prediction, label) for prediction in found])
    weight = np.array([1 / (6 * math.comb(5, min(size, 5))) for size in coalitions.sum(1)])
    return np.array([weight[~has] @ (worth[has] - worth[~has]) for has in coalitions.T])


def stars(values):
    edits = {"new_nodes": [], "add_edges": []}
    for number, (ego, leaf) in enumerate(values):
        for name, x in (("ego", ego), ("a", leaf), ("b", leaf)):
            edits["new_nodes"].append({"id": f"{name}{number}", "features": {"x": x.tolist()}})
        edits["add_edges"] += [(f"ego{number}", f"{name}{number}") for name in "ab"]
    return edits


def test_contributions_are_the_exact_shapley_values_of_small_steps():
    """Integrated gradients are their limit."""
    graph = replace(GRAPHS["plain"], x=np.ascontiguousarray(GRAPHS["plain"].x[:, :3]))
    graph = replace(graph, y=graph.y % 2, classes=("a", "b"))
    spec = small_spec(method__name="supervised", train__epochs=15, train__fanout=None)
    spec = spec.with_values({"inputs.edges": False, "inputs.labels": False})  # no other players
    predictor, train = Predictor(bundle := fit(spec, graph), graph), rows_in(bundle.split, "train")
    near = [other for node in train for other in neighbours(graph, node)]
    typical = np.stack([graph.x[train].mean(0), graph.x[near].mean(0)])
    own = np.array([[2.5, -1, 0.3], [2, 0, -1.5]])
    way = np.linspace(typical + 0.01 * (own - typical), own, 9)
    first, last = (predictor.explain("ego0", reasons=True, **stars([x])) for x in way[[0, -1]])
    label = last.prediction.label
    names = [(column, of) for of in ("node", "neighbours") for column in "012"]
    before, after = (
        np.array([entries(answer.reasons)[name].contribution for name in names])
        * (1 if answer.prediction.label == label else -1)
        for answer in (first, last)
    )
    exact = sum(shapley_values(predictor, label, *step) for step in itertools.pairwise(way))
    assert np.abs(after - before - exact).sum() < 0.05 * np.abs(exact).sum() > 0.1


def test_the_baseline_is_the_mean_answer_for_training_nodes():
    predictor = trained(**MODELS[1])
    reasons = predictor.reasons("0")
    train = predictor.predict(rows_in(predictor.bundle.split, "train").tolist()).predictions
    mean = np.mean([log_odds(prediction, reasons.label) for prediction in train])
    assert reasons.baseline == pytest.approx(mean, abs=1e-5)
    alone = {(entry.of, entry.kind) for entry in predictor.reasons("59").columns}
    assert {kind for of, kind in alone if of != "node"} == {"count", "labels", "pattern"}


def test_a_linear_model_gets_its_exact_shapley_values():
    graph = replace(GRAPHS["plain"], y=GRAPHS["plain"].y % 2, classes=("a", "b"))
    graph = replace(graph, x=np.ascontiguousarray(graph.x[:, :5]))
    bundle = fit(small_spec(method__name="raw_features"), graph)
    predictor, typical = Predictor(bundle, graph), graph.x[rows_in(bundle.split, "train")].mean(0)
    answer = predictor.explain("7", reasons=True)
    for entry in answer.reasons.columns:
        x = np.where(np.arange(5) == int(entry.column), typical, graph.x[7]).tolist()
        [other] = predictor.predict(
            ["x"], new_nodes=[{"id": "x", "features": {"x": x}}]
        ).predictions
        fall = answer.reasons.log_odds - log_odds(other, answer.reasons.label)
        assert entry.contribution == pytest.approx(fall, abs=1e-4)
        assert entry.value == pytest.approx(graph.x[7, int(entry.column)], rel=1e-6)
    assert len(answer.reasons.columns) == 5


def test_a_rough_integral_is_announced(monkeypatch):
    predictor = trained(**MODELS[0])
    monkeypatch.setattr(contributions, "LEAST_STEPS", 1)
    monkeypatch.setattr(contributions, "EXACT_BUDGET", 1)
    monkeypatch.setattr(reasoner, "ROUGH", 1e-4)
    assert "rough" in predictor.explain("0", reasons=True).warnings[-1]


@cache
def accounts(of):
    """The label follows from one column: the node's, its one merchant's, or their edge's."""
    rng, count = np.random.default_rng(0), 150
    balance, amount = rng.lognormal(5, 1, (2, count)).round()
    trade = rng.choice(["casino", "food", "fuel"], count)
    nothing = [None] * count
    table = {
        "node_type": ["user"] * count + ["shop"] * count,
        "balance": [*balance, *nothing],
        "country": [*rng.choice(["de", "fr"], count), *nothing],
        "trade": [*nothing, *trade],
    }
    fraud = {"node": balance > 250, "neighbours": trade == "casino", "edges": amount > 250}[of]
    graph = Graph.from_edges(
        np.arange(2 * count).reshape(2, count),
        None,
        np.concatenate([fraud, np.full(count, -1)]),
        classes=["honest", "fraud"],
        ids=[f"{kind}:{number}" for kind in ("user", "shop") for number in range(count)],
        table=pa.table(table),
        directed=True,
        edge_columns=pa.table({"amount": amount, "fee": rng.random(count)}),
        node_types=[NodeType("user", count), NodeType("shop", count)],
    )
    spec = small_spec(method__name="supervised", train__epochs=12, encoder__dropout=0)
    values = {"node": balance, "neighbours": trade, "edges": amount}[of]
    return Predictor(fit(spec, graph), graph), values


@pytest.mark.parametrize(
    ("of", "column"), [("node", "balance"), ("neighbours", "trade"), ("edges", "amount")]
)
def test_the_deciding_column_comes_first_with_its_raw_value(of, column, monkeypatch):
    monkeypatch.setattr(reasoner, "IMPORTANCE_NODES", 8)
    predictor, values = accounts(of)
    clearest = np.argsort(values)[:2] if of == "neighbours" else np.argsort(-values)[:2]
    for row in clearest:
        reasons = check(predictor, f"user:{row}").reasons
        first = reasons.columns[0]
        assert (reasons.label, first.column, first.of) == ("fraud", column, of)
        assert first.value == values[row] and f"'{column}'" in reasons.summary.partition(";")[0]
        assert not {("trade", "node"), ("balance", "neighbours")} & entries(reasons).keys()
        assert all(entry.column != "node_type" for entry in reasons.columns)
    [top, *rest] = predictor.importance()
    assert (top.column, top.of) == (column, of) and top.importance > rest[0].importance


def test_a_what_if_has_reasons_from_its_new_nodes_and_edges():
    edits = {
        "new_nodes": [
            {"id": "user:new", "features": {"country": "fr"}},
            {"id": "shop:new", "features": {"trade": "fuel"}},
        ],
        "add_edges": [
            {"source": "user:new", "target": "shop:new", "columns": {"amount": amount}}
            for amount in (900, 2100)
        ],
    }
    reasons = check(accounts("edges")[0], "user:new", **edits).reasons
    values = {key: entry.value for key, entry in entries(reasons).items()}
    assert (reasons.label, reasons.columns[0].column) == ("fraud", "amount")
    assert (values["amount", "edges"], values["trade", "neighbours"]) == (1500, "fuel")
    assert (values["country", "node"], values["balance", "node"]) == ("fr", None)
    assert reasons.summary.startswith("This is a what-if: with 2 edges added and 2 nodes added")


def test_reasons_follow_the_served_label_when_it_is_not_the_likeliest():
    graph, bundle = GRAPHS["payments"], trained(**MODELS[0]).bundle
    chances = trained(**MODELS[0]).predict_one("0").probabilities
    rarest = min(chances, key=chances.get)
    weights = tuple(1 + 1000 * (name == rarest) for name in graph.classes)
    answer = check(Predictor(replace(bundle, label_weights=weights), graph), "0")
    assert answer.reasons.label == rarest and answer.reasons.log_odds < 0
    assert "enough for this model" in answer.reasons.summary


def test_one_edge_is_found_wherever_one_own_edge_is_enough():
    predictor, sizes = trained(**MODELS[0]), []
    for node in range(1, 13):
        answer = check(predictor, node)
        alone = [[(node, other)] for other in neighbours(predictor.graph, node)]
        labels = {predictor.predict([node], pairs).predictions[0].label for pairs in alone}
        if found := answer.reasons.counterfactual:
            sizes.append(len(found.edges))
            flipped = check(predictor, node, remove_edges=found.edges)
            assert flipped.reasons.label == found.prediction.label != flipped.effect_class
        if labels != {answer.prediction.label}:
            assert len(found.edges) == 1
    assert min(sizes) == 1 < max(sizes)


def test_neighbours_labels_and_counts_have_their_raw_values():
    predictor = trained(**MODELS[2])
    graph, found = predictor.graph, entries(predictor.reasons("0"))
    near = neighbours(graph, 0)
    known = [graph.classes[graph.y[node]] for node in near if predictor.bundle.split[node] == 0]
    count, _, total, _, label = found["known labels", "neighbours"].value.split()
    assert (int(count), int(total)) == (known.count(label.strip("'")), len(known))
    assert found["number of edges", "edges"].value == len(near) > 4
    assert found["other columns of neighbours", "neighbours"].kind == "other" and len(found) <= 27


def test_reasons_repeat_and_change_nothing_else(monkeypatch):
    predictor = trained(**MODELS[1])
    answer = predictor.explain("0", reasons=True)
    assert answer.model_copy(update={"reasons": None}) == predictor.explain("0")
    monkeypatch.setattr(masks, "VIEW_BUDGET", 1)
    again = Predictor(predictor.bundle, GRAPHS["payments"])
    assert again.explain("0", 0.9, top=1, reasons=True).reasons == answer.reasons
    assert again.reasons("0") == answer.reasons


def test_a_hub_takes_a_bounded_number_of_interruptible_passes(monkeypatch):
    leaves = 3000
    ends = np.stack([np.zeros(leaves, int), np.arange(1, leaves + 1)])
    x = np.random.default_rng(0).random((leaves + 1, 4))
    graph = Graph.from_edges(ends, x, np.where(np.arange(leaves + 1) < 40, x[:, 0] > 0.5, -1))
    spec = small_spec(method__name="supervised", train__epochs=1, train__fanout=None)
    predictor, passes = Predictor(fit(spec.with_values({"encoder.layers": 1}), graph), graph), []
    predictor.reasons(0)  # computes the baseline
    for module in (effects, contributions, counterfactual):
        monkeypatch.setattr(module, "EXACT_BUDGET", 4 * leaves)
    monkeypatch.setattr(masks, "VIEW_BUDGET", 1)
    with between_passes(lambda: passes.append(1)):
        predictor.reasons(0)
    assert 18 < len(passes) < 50


def test_the_summary_reads_as_a_case_note_and_keeps_users_text_as_text():
    def entry(column, of, value, contribution, typical=None, kind="column"):
        fields = {"value": value, "typical": typical, "contribution": contribution}
        return Contribution(column=column, of=of, kind=kind, **fields)

    fraud = Prediction(label="fraud", probabilities={"fraud": 0.999, "ok": 0.001})
    honest = Prediction(label="ok", probabilities={"fraud": 0.3, "ok": 0.7})
    columns = [
        entry("amount", "edges", 9500.4, 2.4, 55),
        entry("{note}\n", "node", "<b>\x1b", 1.6),
        entry("known labels", "neighbours", "3 of 3 ok", -0.9, kind="labels"),
        entry("age", "node", 30, 0.01),
        entry("other columns", "node", None, 5, kind="other"),
    ]
    found = Counterfactual(edges=[("9", "7"), ("7", "42")], prediction=honest)
    assert summarise("42", fraud, None, columns, [("7", 2), ("8", 0.1)], found, True) == (
        "The model labels node '42' as 'fraud' (probability over 99%). The main evidence for this "
        "is 'amount' on its edges (mean 9,500, typically 55), its '{note}\\n' ('<b>\\x1b'), and "
        "its edge with '7'; against it is its neighbours' known labels (3 of 3 ok). Without its "
        "edge with '7' and the edge between '7' and '9', it would be 'ok' (probability 70%)."
    )
    what_if = WhatIf(remove_edges=[("7", "42")], add_edges=[], new_nodes=[], real=fraud)
    assert summarise("42", honest, what_if, [], [], None, False) == (
        "This is a what-if: with 1 edge removed, the model would label node '42' as 'ok' "
        "(probability 70%), while its real answer is 'fraud' (probability over 99%). Nothing sets "
        "it apart from a typical training node."
    )


@pytest.mark.parametrize(
    ("label", "chance", "threshold", "words"),
    [
        ("fraud", 0.07, 0.06, "'fraud' (probability 7%, which reaches the cut of 6%)"),
        ("ok", 0.059, 0.0597, "'ok' ('fraud' has 5.9%, below the cut of 6.0%)"),
        ("ok", 0.0001, 0.002, "'ok' ('fraud' has 0.0%, below the cut of 0.2%)"),
        ("ok", 0.58, 0.62, "'ok' ('fraud' has 58%, below the cut of 62%)"),
    ],
)
def test_the_summary_sets_a_probability_beside_the_cut(label, chance, threshold, words):
    answer = Prediction(label=label, probabilities={"fraud": chance, "ok": 1 - chance})
    summary = summarise("1", answer, None, [], [], None, False, ("fraud", threshold))
    assert summary.startswith(f"The model labels node '1' as {words}.")


@pytest.mark.parametrize(("scorer", "layers"), [("gate", 2), ("agreement", 3)])
def test_reasons_hold_on_an_applied_model_with_a_cut_and_no_known_node(scorer, layers, monkeypatch):
    for sample in ("PEER_NODES", "IMPORTANCE_NODES"):
        monkeypatch.setattr(reasoner, sample, 6)
    model = weeks.trained(method__scorer=scorer, encoder__layers=layers)
    model = Predictor(decide(model, {"class": "fraud", "share": 0.3}), model.source_graph)
    child = weeks.applied(model, weeks.graph_from(*weeks.tables(40, 1, "b")))
    fraud = child.predict_all()[:, 0]
    for row in (fraud.argmin(), fraud.argmax()):
        side = "reaches" if fraud[row] >= model.bundle.cut.threshold else "below"
        assert f"{side} the cut of" in check(child, f"b{row}").reasons.summary.partition(")")[0]
    assert child.importance()[0].importance > 0
    found = suggest_nodes(child)
    assert (found.sampled, found.uncertain, len(found.hubs)) == (0, [], 5)


def test_a_value_that_speaks_against_the_label_is_not_named_for_it(monkeypatch):
    predictor = accounts("node")[0]
    node = f"user:{accounts('node')[1].argmax()}"
    peers = predictor._reasoner._from_peers
    assert "'balance'" in predictor.reasons(node).summary

    def outdone(label):
        """As if every input spoke far more for the label among training nodes."""
        baseline, parts = peers(label)
        return baseline + 100 * len(parts), parts + 100

    monkeypatch.setattr(predictor._reasoner, "_from_peers", outdone)
    reasons = predictor.reasons(node)
    assert entries(reasons)["balance", "node"].contribution < 0
    assert "its 'balance'" not in reasons.summary


@pytest.mark.parametrize("name", ["featureless", "table", "time", "deepwalk"])
def test_a_model_of_the_first_release_has_reasons(name):
    model = ROOT / "tests/stored/v1/models" / name
    graph = json.loads((model / "expected.json").read_text())["graph"]
    predictor = Predictor(Bundle.load(model / "bundle"), Graph.load(model / "../../graphs" / graph))
    answer = check(predictor, predictor.graph.id_of(7))
    assert answer.reasons.columns and type(answer).model_validate_json(answer.model_dump_json())
