import math
from functools import cache

import networkx as nx
import numpy as np
import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.inference import masks
from gcensor_core.inference.inference import Inference
from gcensor_core.spec.model import make_loader, make_method
from support import ENCODERS, edge_nodes, neighbours, small_graph, small_spec

GRAPH = small_graph()


@cache
def trained(**values):
    return Predictor(fit(small_spec(**values), GRAPH), GRAPH)


def pair(edge):
    return edge.source, edge.target


def middle(predictor, node):
    """A threshold that leaves edges in both views."""
    return float(np.median([edge.probability for edge in predictor.explain(node).edges]))


def log_odds(prediction, label):
    rest = sum(p for other, p in prediction.probabilities.items() if other != label)
    return math.log(prediction.probabilities[label] / rest)


@pytest.mark.parametrize("layers", [1, 2, 3, 4])
def test_each_message_carrying_edge_is_listed_once_from_far_to_near(layers):
    answer = trained(encoder__layers=layers).explain("20")
    whole = nx.Graph(GRAPH.edge_index.T.astype(str).tolist())
    distance = nx.single_source_shortest_path_length(whole, "20")
    wanted = {frozenset(e) for e in whole.edges if min(distance.get(n, 9) for n in e) < layers}
    assert {frozenset(pair(edge)) for edge in answer.edges} == wanted
    assert answer.edges_total == len(answer.edges) == len(wanted)
    for edge in answer.edges:
        assert distance[edge.source] >= distance[edge.target] == edge.hop - 1
    ends = {end for edge in wanted for end in edge}
    assert answer.nodes[0].id == "20"
    assert {n.id: (n.distance, n.label) for n in answer.nodes} == {
        end: (distance[end], GRAPH.classes[GRAPH.y[int(end)]]) for end in ends
    }
    probabilities = [edge.probability for edge in answer.edges]
    assert probabilities == sorted(probabilities, reverse=True)


def test_probability_is_the_scorers_output_averaged_over_directions():
    predictor = trained(train__fanout=4, method__scorer="learned")
    spec = predictor.bundle.spec
    known = np.flatnonzero(predictor.bundle.split == 0)
    method, loader = make_method(spec, GRAPH).eval(), make_loader(spec, GRAPH, known=known)
    method.load_state_dict(predictor.bundle.weights)
    method.encoder.temperature = predictor.bundle.temperature
    method.encoder.offsets = torch.tensor(predictor.bundle.offsets or 0.0)
    batch = loader.batch(np.array([0]))
    theta = method.served_scores(batch, Inference(method, loader)).detach().sigmoid().numpy()
    for edge in predictor.explain("0").edges:
        directions = np.isin(edge_nodes(batch), list(map(int, pair(edge)))).all(0)
        assert edge.probability == pytest.approx(theta[directions].mean(), abs=1e-5)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize(("fanout", "view"), [(None, "raw"), (3, "raw"), (6, "positive")])
def test_an_exact_effect_is_what_removing_the_edge_does(encoder, fanout, view):
    predictor = trained(
        encoder__name=encoder, train__fanout=fanout, encoder__layers=3, method__predict_on=view
    )
    answer = predictor.explain("0")
    label, whole = answer.prediction.label, predictor.predict_one("0")
    assert answer.prediction.probabilities == whole.probabilities
    assert all(edge.effect_exact == (edge.hop == 1) for edge in answer.edges)
    for edge in (edge for edge in answer.edges if edge.effect_exact):
        [cut] = predictor.predict(["0"], [pair(edge)]).predictions
        assert edge.effect == pytest.approx(log_odds(whole, label) - log_odds(cut, label), abs=1e-5)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_predicting_on_the_positive_view_serves_the_edges_that_are_shown(encoder):
    predictor = trained(encoder__name=encoder, train__fanout=6, method__predict_on="positive")
    served = predictor.predict(range(0, 60, 4)).predictions
    answers = [predictor.explain(prediction.node) for prediction in served]
    for prediction, answer in zip(served, answers, strict=True):
        shown = answer.positive_view.prediction.probabilities
        assert prediction.probabilities == answer.prediction.probabilities == shown
    assert any(answer.negative_view.edges for answer in answers)


def test_estimated_effects_track_the_real_ones():
    predictor = trained()
    answer = predictor.explain("0")
    far = [edge for edge in answer.edges if not edge.effect_exact]
    cut = [predictor.predict(["0"], [pair(edge)]).predictions[0] for edge in far]
    real = [-log_odds(prediction, answer.prediction.label) for prediction in cut]
    assert np.corrcoef([edge.effect for edge in far], real)[0, 1] > 0.8


def test_effects_do_not_depend_on_how_many_are_taken_at_once(monkeypatch):
    answer = trained().explain("0")
    monkeypatch.setattr(masks, "VIEW_BUDGET", 1)
    assert trained().explain("0") == answer


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("side", ["positive", "negative"])
def test_a_view_lists_its_connected_edges_and_predicts_from_them(encoder, side):
    predictor = trained(encoder__name=encoder, train__fanout=5)
    cut_off = 0
    for node in map(str, range(0, 50, 5)):
        threshold = middle(predictor, node)
        answer = predictor.explain(node, threshold)
        view = getattr(answer, f"{side}_view")
        assert all((e.view == "positive") == (e.probability >= threshold) for e in answer.edges)
        own = [edge for edge in answer.edges if edge.view == side]
        drawn = nx.Graph(map(pair, own))
        drawn.add_node(node)
        reached = nx.node_connected_component(drawn, node)
        assert all(edge.connected == (edge.target in reached) for edge in own)
        assert view.edges == [pair(edge) for edge in own if edge.connected]
        assert (view.nodes[0], sorted(view.nodes)) == (node, sorted(reached))
        cut_off += len(own) - len(view.edges)

        others = [pair(edge) for edge in answer.edges if edge.view != side]
        [wanted] = predictor.predict([node], others).predictions
        assert view.prediction.probabilities == pytest.approx(wanted.probabilities, abs=1e-6)
    assert (cut_off > 0) == (side == "negative")  # a probable edge has a probable path to the node


@pytest.mark.parametrize("encoder", ENCODERS)
def test_features_only_is_the_node_without_any_edge(encoder):
    predictor = trained(encoder__name=encoder, train__fanout=5)
    [alone] = predictor.predict([0], [(0, other) for other in neighbours(GRAPH, 0)]).predictions
    assert predictor.explain(0).features_only.prediction.probabilities == alone.probabilities


def test_top_trims_the_lists_and_never_a_prediction():
    threshold = middle(trained(), "0")
    whole, top = trained().explain("0", threshold), trained().explain("0", threshold, top=3)
    assert (top.edges, top.edges_total) == (whole.edges[:3], len(whole.edges))
    assert top.negative_view.edges == [] != whole.negative_view.edges
    assert top.positive_view.prediction == whole.positive_view.prediction
    assert top.negative_view.prediction == whole.negative_view.prediction


def test_a_model_without_a_scorer_explains_by_effect_and_says_so():
    answer = trained(method__name="supervised").explain("0")
    found = [edge.effect for edge in answer.edges]
    assert found == sorted(found, reverse=True)
    assert all(
        e.probability is None and (e.view == "positive") == (e.effect > 0) for e in answer.edges
    )
    assert any("no edge scorer" in warning for warning in answer.warnings)


@pytest.mark.parametrize(
    ("method", "node"), [("gcensor", "59"), ("gcensor_paper", "59"), ("mlp", "0")]
)
def test_without_edges_the_features_decide(method, node):
    answer = trained(method__name=method).explain(node)
    assert (answer.edges, answer.positive_view.nodes, answer.truncated) == ([], [node], False)
    assert answer.prediction == answer.features_only.prediction == answer.positive_view.prediction
    [warning] = answer.warnings
    assert "own features" in warning


@pytest.mark.parametrize(("fanout", "sampled"), [(4, True), (None, False)])
def test_a_sampled_neighbourhood_is_announced(fanout, sampled):
    answer = trained(train__fanout=fanout).explain("0")
    assert answer.truncated == any("sampled" in warning for warning in answer.warnings) == sampled


def test_top_gives_the_largest_effects_that_it_trims_beside_the_list():
    whole, top = trained().explain("0"), trained().explain("0", top=3)
    largest = sorted(whole.edges, key=lambda edge: -abs(edge.effect))[:10]
    assert top.left_out == [edge for edge in largest if edge not in top.edges] != []
    assert whole.left_out == []


@pytest.mark.parametrize("values", [{"train__fanout": 4}, {"method__name": "mlp"}])
def test_an_answer_gives_its_threshold_and_every_neighbour(values):
    answer = trained(**values).explain("0", 0.3)
    assert (answer.threshold, answer.what_if, answer.reasons) == (0.3, None, None)
    assert answer.neighbours == len(neighbours(GRAPH, 0)) > 4
    assert answer.effect_class == answer.prediction.label


def test_a_what_if_names_the_edits_that_took_effect_and_the_real_prediction():
    predictor, near = trained(), [str(node) for node in neighbours(GRAPH, 0)]
    edits = {
        "remove_edges": [(near[0], "0"), (near[0], "0"), ("0", "59")],
        "add_edges": [("new", "0"), ("0", "59"), ("0", near[1]), ("0", "other")],
        "new_nodes": [{"id": "new"}, {"id": "other"}],
    }
    answer, new = predictor.explain("0", **edits), predictor.explain("new", **edits)
    assert answer.what_if.model_dump() == {
        "remove_edges": [(near[0], "0")],
        "add_edges": [("new", "0"), ("0", "other")],
        "new_nodes": ["new", "other"],
        "real": predictor.explain("0").prediction.model_dump(),
    }
    assert (answer.neighbours, new.neighbours, new.what_if.real) == (len(near) + 1, 1, None)
    assert predictor.explain("0", add_edges=[("0", near[1])]).what_if is None


def test_effects_keep_their_class_when_an_edit_changes_the_label():
    predictor = trained()
    for node in map(str, range(50)):
        real = predictor.explain(node)
        cut = [pair(edge) for edge in real.edges if edge.hop == 1 and edge.effect > 0]
        answer = predictor.explain(node, remove_edges=cut)
        if answer.edges and answer.prediction.label != real.prediction.label:
            break
    label, edge = real.prediction.label, next(edge for edge in answer.edges if edge.effect_exact)
    assert answer.effect_class == label != answer.prediction.label
    [after] = predictor.predict([node], [*cut, pair(edge)]).predictions
    fall = log_odds(answer.prediction, label) - log_odds(after, label)
    assert edge.effect == pytest.approx(fall, abs=1e-5)
