from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from gcensor_core import Graph, Spec, fit
from gcensor_core.data.splits import rows_in
from gcensor_core.training import trees
from gcensor_core.training.aggregates import NODE_WIDTH, Aggregates, Encoders
from gcensor_core.training.baselines import baselines
from gcensor_core.training.trees import tree_scores, trees_key
from support import small_graph, small_spec

NODES = 300


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(trees, "MOST_BOOSTED_TREES", 60)
    monkeypatch.setattr(trees, "FOREST_TREES", 20)


def trained(graph, **values):
    """The trees read only a bundle's split and settings, so the cheapest model will do."""
    return fit(small_spec(**{"method__name": "mlp", "train__epochs": 1} | values), graph)


def accuracy(bundle, graph):
    return np.mean(tree_scores(bundle, graph).argmax(1) == graph.y[rows_in(bundle.split, "test")])


def payments(telling, late=None):
    """Nodes without features. Only the edges that a node sends tell its class, by `telling`."""
    rng = np.random.default_rng(0)
    y, source = np.arange(NODES) % 2, np.repeat(np.arange(NODES), 3)
    target, told = rng.integers(NODES, size=len(source)), y[source]
    noise = rng.integers(2, size=len(source))
    amount = (told if telling == "amount" else noise) + rng.random(len(source))
    if telling == "direction":
        source, target = np.where(told, [source, target], [target, source])
    time = np.maximum(source, target).astype(float)
    if late is not None:
        time[::3], amount[::3] = NODES, late
    return Graph.from_edges(
        [source, target],
        None,
        y,
        table=pa.table({}),
        time=np.arange(NODES),
        edge_type=told if telling == "type" else noise,
        edge_time=time,
        edge_columns=pa.table({"amount": amount}),
    )


@pytest.mark.parametrize("telling", ["amount", "type", "direction"])
def test_the_trees_learn_from_what_edges_say_unless_the_model_may_not(telling):
    graph = payments(telling)
    assert accuracy(trained(graph), graph) > 0.85
    assert accuracy(trained(graph, inputs__edges=False), graph) < 0.7


def test_the_trees_learn_many_classes_from_known_labels_unless_the_model_may_not():
    y = np.arange(NODES) % 20
    source = np.repeat(np.arange(NODES), 4)
    target = (source + 20 * np.random.default_rng(0).integers(1, 15, len(source))) % NODES
    graph = Graph.from_edges([source, target], np.ones((NODES, 1)), y).pairs_only()
    assert accuracy(trained(graph), graph) > 0.9
    without = trained(graph, inputs__labels=False)
    assert accuracy(without, graph) < 0.5
    assert accuracy(replace(without, chosen={"inputs.labels": False}), graph) > 0.9


def test_test_labels_change_nothing():
    graph = small_graph(nodes=NODES, edges=900)
    bundle, y = trained(graph), graph.y.copy()
    y[rows_in(bundle.split, "test")] = 0
    assert np.array_equal(tree_scores(bundle, graph), tree_scores(bundle, replace(graph, y=y)))


def test_validation_labels_are_no_input():
    graph = small_graph(nodes=NODES, edges=900)
    bundle, y = trained(graph), graph.y.copy()
    y[rows_in(bundle.split, "val")] = 0
    a, b = (
        trees._Views(bundle, seen, np.arange(3)).at("test")[0].of(np.arange(NODES))
        for seen in (graph, replace(graph, y=y))
    )
    assert np.array_equal(a, b)


def test_a_node_never_sees_its_own_label():
    graph = payments("amount").with_features(np.ones((NODES, 1)))
    encoders, known = Encoders.fit(graph, edge_times=True), np.eye(2)[graph.y]
    before = Aggregates(graph, encoders, sp.csr_array(known)).of(np.arange(NODES))
    for node in range(0, NODES, 60):
        changed = known.copy()
        changed[node] = known[node, ::-1]
        after = Aggregates(graph, encoders, sp.csr_array(changed)).of(np.arange(NODES))
        assert np.array_equal(after[node], before[node]) and not np.array_equal(after, before)


def test_a_time_split_hides_late_edges_until_the_test():
    a, b = (payments("amount", late) for late in (0, 9))
    bundle = trained(a, split__kind="time")
    assert np.array_equal(tree_scores(bundle, a, "val"), tree_scores(bundle, b, "val"))
    assert not np.array_equal(tree_scores(bundle, a), tree_scores(bundle, b))


def test_rows_classes_and_columns_are_capped_and_probabilities_stay_true_rates(monkeypatch):
    monkeypatch.setattr(trees, "MOST_TRAINING_ROWS", 100)
    monkeypatch.setattr(trees, "MOST_CLASSES", 2)
    monkeypatch.setattr(trees, "AT_ONCE", 70)
    kept, shares = trees._capped(np.array([0] * 900 + [1] * 20))
    assert len(kept) == 100 and shares.tolist() == [80 / 900, 1]

    y = np.repeat([2, 0, 1], [880, 100, 20])
    x = sp.random_array((1000, 400), density=0.02, rng=0)
    graph = Graph.from_edges(np.random.default_rng(0).integers(1000, size=(2, 2000)), x, y)
    assert Encoders.fit(graph, edge_times=True).nodes.apply(graph.x).shape == (1000, NODE_WIDTH)
    found = np.exp(tree_scores(trained(graph), graph)).mean(0)
    assert found == pytest.approx([0.1, 0, 0.9], abs=0.03)


def test_labels_follow_the_class_weights_and_one_fit_serves_every_model_of_a_split():
    graph = small_graph(nodes=120, edges=300)
    plain = trained(graph)
    weighted = trained(graph, train__class_weights={"a": 1e30}, seeds=[4], encoder__hidden=4)
    assert trees_key(plain, graph) == trees_key(weighted, graph)
    for change in ({"split__seed": 1}, {"inputs__labels": False}, {"inputs__edges": False}):
        assert trees_key(trained(graph, **change), graph) != trees_key(plain, graph)
    a, b = (baselines(bundle, graph)["trees"] for bundle in (plain, weighted))
    assert a["pr_auc"] == b["pr_auc"] and a["recall/b"] > b["recall/b"] == 0


def test_beside_a_cut_the_baselines_have_no_metric_of_labels():
    graph = small_graph()
    found = baselines(trained(graph, decision={"class": "a", "probability": 0.01}), graph)
    for metrics in found.values():
        assert {name.partition("/")[0] for name in metrics} == {"loss", "pr_auc", "roc_auc"}
    assert len(found) == 3


def test_features_only_reads_nothing_of_the_edges_or_the_labels():
    graph = small_graph(nodes=120, edges=300)
    alone = Graph.from_edges([[0], [1]], graph.x, graph.y, classes=graph.classes)
    bundle = trained(graph, method__name="supervised")
    whole = Spec.parse(bundle.spec.model_dump())  # so that nothing is chosen anew
    a, b = baselines(bundle, graph), baselines(fit(whole, alone), alone)
    assert a["features_only"] == b["features_only"]
    featureless = payments("amount")
    found = baselines(trained(featureless, method__name="supervised"), featureless)
    assert found["features_only"] == found["majority"] and found["trees"]["accuracy"] > 0.85
