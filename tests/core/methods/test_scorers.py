"""The scorers that gcensor chooses among, on graphs whose true edges are known."""

from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from gcensor_core import Graph, Predictor, Spec, fit
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import rows_in
from gcensor_core.training import race
from gcensor_core.training.settling import settle
from support import same_weights, small_graph, small_spec

CASES, POOL, DEGREE = 700, 400, 6
QUICK = {"encoder.hidden": 16, "encoder.layers": 1, "train.epochs": 30}


def cases(causes, marked_on="nodes"):
    """Each case's label is the sign of the summed reading of its first `causes` neighbours."""
    rng = np.random.default_rng(0)
    causal = np.tile(np.arange(DEGREE) < causes, (CASES, 1))
    near = CASES + np.argsort(rng.random((CASES, POOL)))[:, :DEGREE] + POOL * causal
    reading, role = rng.normal(size=CASES + 2 * POOL), np.repeat([0, -1, 1], [CASES, POOL, POOL])
    deciding = (reading[near] * causal).sum(1) if causes else reading[:CASES]
    ends = np.stack([np.repeat(np.arange(CASES), DEGREE), near.ravel()])
    amounts = pa.table({"amount": 10 + 5 * causal.ravel() + rng.normal(size=causal.size)})
    return Graph.from_edges(
        ends,
        np.c_[reading, role * (marked_on == "nodes") + rng.normal(0, 0.2, len(role))],
        np.r_[deciding > 0, np.full(2 * POOL, -1)],
        directed=False,
        edge_columns=amounts if marked_on == "edges" else None,
    )


@cache
def trained(causes, marked_on="nodes"):
    graph = cases(causes, marked_on)
    return Predictor(fit(Spec(dataset="cases").with_values(QUICK), graph), graph)


def answers(predictor, count=40):
    return [predictor.explain(row) for row in rows_in(predictor.bundle.split, "test")[:count]]


@pytest.mark.parametrize(("causes", "marked_on"), [(1, "nodes"), (4, "edges"), (6, "nodes")])
def test_the_defaults_find_the_share_of_edges_that_are_causal(causes, marked_on):
    predictor = trained(causes, marked_on)
    edges = [edge for answer in answers(predictor) for edge in answer.edges]
    truth = np.array([int(edge.source) >= CASES + POOL for edge in edges])
    assert predictor.bundle.chosen["method.scorer"] == "gate"
    assert np.mean((np.array([edge.probability for edge in edges]) - truth) ** 2) < 0.03
    assert predictor.evaluate()["accuracy"] > 0.9
    assert predictor.verdict.finding == "sound"  # also where the view is full


def test_where_no_edge_matters_the_view_is_empty_and_every_answer_says_why():
    predictor = trained(0)
    assert predictor.verdict.finding == "edges_do_not_matter"
    assert predictor.quality().metrics()["collapsed"] == 0
    for answer in answers(predictor, 10):
        assert not answer.positive_view.edges
        assert answer.warnings[0].startswith("The edges do not matter")


def test_a_fit_that_resumes_keeps_the_winner_of_its_race():
    spec, graph, states = Spec(dataset="cases").with_values(QUICK), cases(1), []
    whole = trained(1).bundle
    fit(whole.spec, graph, lambda epoch: states.append(epoch.checkpoint()))
    resumed = fit(spec, graph, resume=states[-2])
    assert same_weights(resumed.weights, whole.weights) and resumed.chosen == whole.chosen


@pytest.mark.parametrize("columns", ["nodes", "edges", "none"])
def test_a_race_is_held_only_where_a_gate_has_a_column_to_read(columns, monkeypatch):
    graph, entered = cases(1, columns), []
    if columns != "nodes":
        graph = graph.with_features(np.ones((graph.num_nodes, 1), np.float32))
    monkeypatch.setattr(race, "_try_gate", lambda *arguments: entered.append(arguments))
    fit(Spec(dataset="cases").with_values(QUICK | {"train.epochs": 1}), graph)
    assert len(entered) == (columns != "none")


def test_neither_the_race_nor_the_verdict_reads_a_test_label():
    whole, graph = trained(1).bundle, cases(1)
    other = replace(graph, y=np.where(whole.split == 2, 1 - graph.y, graph.y), split=whole.split)
    blind = fit(Spec(dataset="cases").with_values(QUICK), other)
    assert same_weights(blind.weights, whole.weights) and blind.verdict == whole.verdict


def test_where_shape_gives_the_labels_the_pattern_is_found():
    tree, rng = nx.balanced_tree(2, 7), np.random.default_rng(0)
    triangles = len(tree) + np.arange(180).reshape(-1, 3)
    sides = np.stack([triangles.ravel(), np.roll(triangles, 1, 1).ravel()])
    stalks = np.stack([triangles[:, 0], rng.choice(len(tree), len(triangles), replace=False)])
    y = np.arange(triangles.max() + 1) >= len(tree)
    ends = np.hstack([np.array(tree.edges).T, sides, stalks])
    graph = Graph.from_edges(ends, np.ones((len(y), 1)), y, causal_edges=sides, directed=False)
    bundle = fit(Spec(dataset="shapes").with_values({"train.epochs": 60}), graph)
    assert bundle.spec.method.scorer == "agreement" and not bundle.spec.inputs.labels
    assert Predictor(bundle, graph).quality().edge_auc.probability > 0.9


def test_a_hub_that_its_neighbours_labels_follow_is_no_shape():
    hub = np.repeat(np.arange(26), np.arange(10, 36))
    y = np.r_[np.full(26, -1), np.random.default_rng(0).integers(2, size=26)[hub]]
    graph = Graph.from_edges(np.stack([hub, 26 + np.arange(len(hub))]), np.ones((len(y), 1)), y)
    assert settle(Spec(dataset="devices"), graph)[1]["inputs.labels"]


def test_a_gate_finds_the_causes_of_a_rare_class_that_has_weights():
    rng, causal = np.random.default_rng(0), np.tile(np.arange(DEGREE) == 0, CASES)
    y, leaves = rng.random(CASES) < 0.08, CASES + np.arange(len(causal))
    signal = np.where(causal, y.repeat(DEGREE), rng.random(len(causal)) < 0.3)
    x = np.r_[np.zeros((CASES, 2)), np.c_[signal + rng.normal(0, 0.3, len(causal)), causal]]
    ends = np.stack([np.arange(CASES).repeat(DEGREE), leaves])
    graph = Graph.from_edges(ends, x, np.r_[y, np.full(len(leaves), -1)], directed=False)
    values = QUICK | {"method.scorer": "gate", "train.class_weights": "balanced"}
    predictor = Predictor(fit(Spec(dataset="rare").with_values(values), graph), graph)
    assert predictor.quality().metrics()["kept"] < 0.3
    assert predictor.verdict.finding == "sound"


def test_validation_nodes_without_edges_say_nothing_about_edges():
    graph = small_graph(nodes=300, edges=900)
    ends = graph.edge_index[:, (graph.edge_index < 200).all(0)]
    alone = Graph.from_edges(ends, graph.x, graph.y, split=np.repeat([0, 2, 1], 100))
    predictor = Predictor(fit(small_spec(split={"kind": "given"}), alone), alone)
    assert predictor.verdict.finding == "unchecked" and predictor.quality().metrics()["kept"] > 0.2


GRAPH = small_graph(nodes=300, edges=900)
GRAPH = replace(GRAPH, x=GRAPH.x + 4 * np.random.default_rng(0).standard_normal(GRAPH.x.shape, "f"))


def test_effect_ranks_own_edges_by_their_support_and_no_edge_above_its_path():
    predictor = Predictor(fit(small_spec(), GRAPH), GRAPH)
    found = predictor.quality().metrics()
    assert found["flip"] >= 0.9 * found["flip_gradient"] > 2 * found["flip_random"]
    assert predictor.verdict.finding == "sound"
    for answer in answers(predictor, 5):
        best = max(edge.probability for edge in answer.edges if edge.hop == 1)
        assert all(edge.probability <= best for edge in answer.edges)
        assert answer.verdict == predictor.quality("val", 1).verdict == predictor.bundle.verdict


def test_a_scorer_that_ranks_by_chance_has_collapsed_in_the_report_and_in_every_answer():
    blind = {"features": False, "walk": False, "evidence": False}
    bundle = fit(small_spec(method=blind, train__epochs=8), GRAPH)
    # A bundle of format 1 holds no verdict, and reaches the same one when it is loaded.
    for predictor in Predictor(bundle, GRAPH), Predictor(replace(bundle, verdict=None), GRAPH):
        assert predictor.verdict.finding == "collapsed"
        assert predictor.quality().scorer.collapsed and predictor.validate()["collapsed"]
        assert "collapsed" in predictor.explain(0).warnings[0]
        assert "collapsed" in predictor.explain(0).render("svg")


def test_too_few_validation_nodes_leave_the_ranking_unchecked():
    assert fit(small_spec(), small_graph()).verdict.finding == "unchecked"


def test_self_training_learns_from_its_confident_predictions():
    values = {"method__confidence": 0, "method__unlabelled": 1, "train__epochs": 1}
    whole, less = (fit(small_spec(method__pseudo=p, **values), GRAPH) for p in (1, 0))
    assert whole.spec.method.scorer == "effect" and not same_weights(whole.weights, less.weights)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"method": {"scorer": "effect", "keep": 0.2}}, "method.keep: The scorer 'effect' does"),
        ({"method": {"scorer": "gate", "predict_on": "raw"}}, "A gate predicts on 'positive'"),
        ({"method__scorer": "agreement", "inputs__labels": True}, "own label back"),
        ({"method__keep": 0.2, "inputs__labels": True}, "own label back"),
    ],
)
def test_settings_that_a_scorer_cannot_honour_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        fit(small_spec(**values), GRAPH)
