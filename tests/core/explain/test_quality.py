"""The quality report against the same figures worked out from served answers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from gcensor_core import Graph, Predictor, fit
from gcensor_core.data.splits import rows_in
from gcensor_core.ego.batch import Loader
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.quality import top_masks
from support import neighbours, small_graph, small_spec

BASE = small_graph(nodes=150, edges=450)
ENDS = BASE.edge_index
# Weak features, so that edges matter; the ground truth is the edges inside one class.
GRAPH = Graph.from_edges(
    ENDS,
    BASE.x + 3 * np.random.default_rng(0).standard_normal(BASE.x.shape),
    BASE.y,
    causal_edges=ENDS[:, (BASE.y[ENDS] == 0).all(0)],
)


def trained(**values):
    return Predictor(fit(small_spec(train__epochs=10, **values), GRAPH), GRAPH)


@pytest.fixture(scope="module")
def predictor():
    return trained()


def answers(predictor):
    return [predictor.explain(row) for row in rows_in(predictor.bundle.split, "test")]


def test_hold_and_flip_are_what_removing_the_edges_does(predictor):
    held, flipped = [], []
    for answer in answers(predictor):
        own = [(edge.source, edge.target) for edge in answer.edges if edge.hop == 1]
        if len(own) >= 4:
            for outcomes, gone in ((held, own[len(own) // 4 :]), (flipped, own[: len(own) // 2])):
                [cut] = predictor.predict([answer.node], gone).predictions
                outcomes.append(cut.label == answer.prediction.label)
    report = predictor.quality()
    assert report.faithfulness.nodes == len(held)
    assert report.metrics()["hold"] == pytest.approx(np.mean(held))
    assert report.metrics()["flip"] == pytest.approx(1 - np.mean(flipped))
    assert report.metrics()["flip_gradient"] > report.metrics()["flip_random"] > 0


def test_the_kept_share_is_that_of_the_listed_edges(predictor):
    edges = [edge for answer in answers(predictor) for edge in answer.edges]
    kept = [np.mean([e.view == "positive" for e in edges if e.hop == hop]) for hop in (1, 2)]
    assert predictor.quality().scorer.kept == pytest.approx(kept)


def test_edge_auc_pools_the_listed_edges_of_nodes_with_ground_truth(predictor):
    truth = {frozenset(map(str, edge)) for edge in GRAPH.causal_edges.T}
    touched = [a for a in answers(predictor) if any(a.node in edge for edge in truth)]
    edges = [edge for answer in touched for edge in answer.edges]
    causal = np.array([frozenset((edge.source, edge.target)) in truth for edge in edges])

    def area(score):
        scores = np.array([score(edge) for edge in edges])
        return (
            mannwhitneyu(scores[causal], scores[~causal]).statistic / causal.sum() / (~causal).sum()
        )

    def degree(node):
        return len(neighbours(GRAPH, int(node)))

    assert predictor.quality().edge_auc.model_dump() == pytest.approx(
        {
            "nodes": len(touched),
            "probability": area(lambda edge: edge.probability),
            "effect": area(lambda edge: abs(edge.effect)),
            "low_degree": area(lambda edge: -degree(edge.source) - degree(edge.target)),
            "nearness": area(lambda edge: -edge.hop),
        }
    )


def test_what_a_search_sees_has_no_ground_truth_and_no_test_node(predictor):
    split = predictor.bundle.split.copy()
    split[split == 2] = -1
    blind = Predictor(replace(predictor.bundle, split=split), GRAPH).validate()
    assert blind == predictor.validate()
    assert {"accuracy", "hold", "flip", "collapsed"} <= blind.keys()
    assert not [name for name in blind if "edge_auc" in name]


def test_tied_edges_are_not_taken_in_row_order():
    edges = UndirectedEdges(Loader(GRAPH, 1, None, 0).batch(np.zeros(300, int)))
    top = top_masks(edges, np.zeros(len(edges)), np.random.default_rng(0))[2].reshape(300, -1)
    assert top.mean(0) == pytest.approx(np.full(top.shape[1], 0.5), abs=0.15)


def test_the_features_are_said_to_decide_only_where_they_are_as_sure_alone():
    predictor, said = trained(inputs={"edges": False, "labels": False}), []
    for answer in answers(predictor):
        label = answer.prediction.label
        alone = answer.features_only.prediction.probabilities[label]
        said.append(any("own features are enough" in warning for warning in answer.warnings))
        sure = alone >= min(0.9, answer.prediction.probabilities[label])
        assert said[-1] == (sure and answer.negative_view.prediction.label == label)
    assert 0 < sum(said) < len(said)


def test_a_report_holds_only_what_the_model_has():
    supervised, mlp = (trained(method__name=name).quality() for name in ("supervised", "mlp"))
    assert (supervised.scorer, supervised.edge_auc.probability) == (None, None)
    assert list(supervised.faithfulness.rankings) == ["gradient", "random"]
    assert supervised.metrics()["flip"] == supervised.metrics()["flip_gradient"]
    assert mlp.metrics() == {}
