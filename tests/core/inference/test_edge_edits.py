"""What-if requests on graphs whose edges say more than who is joined, or are all that there is."""

from datetime import date

import numpy as np
import pytest

from gcensor_core import Graph, Predictor, fit
from gcensor_core.base.errors import InputError
from payments import (
    ALONE,
    HUB,
    IDS,
    LEAF,
    PAYMENTS,
    chances,
    graph_of,
    link,
    moved,
    pair,
    payment,
    resampled,
    trained,
)
from support import ENCODERS, small_graph, small_spec


def every_model(test):
    models = [(e, n) for e in ENCODERS for n in ((1, 2, 3) if e == "sage" else (3,))]
    test = pytest.mark.parametrize(("encoder", "layers"), models)(test)
    return pytest.mark.parametrize("kind", ["payments", "featureless"])(test)


def model(kind, encoder, layers):
    return trained(kind, encoder__name=encoder, encoder__layers=layers)


def figures(explanation):
    edges = sorted(explanation.edges, key=lambda edge: sorted((edge.source, edge.target)))
    return np.array([[edge.probability, edge.effect, edge.rows_total or 0] for edge in edges])


def log_odds(prediction, label):
    share = prediction.probabilities[label]
    return np.log(share / (1 - share))


@every_model
def test_a_what_if_equals_the_answer_on_the_edited_graph(kind, encoder, layers):
    pairs = [("new", HUB), (HUB, "new"), ("new", HUB), (ALONE, "new"), ("a1", HUB), ("a7", ALONE)]
    added = [link(kind, *ends) for ends in [*pairs, ("a2", HUB), (LEAF, ALONE)]]
    if kind == "payments":
        added += [payment(HUB, "a3", "card", "2025-01-01", 9e4, "unseen")]
        added += [{"source": "a4", "target": HUB, "type": "refund"}]
    changes = {
        "add_edges": added,
        "remove_edges": [(HUB, "a2"), ("a6", HUB), (ALONE, LEAF)],
        "new_nodes": [{"id": "new", "features": {"balance": 3.5} if kind == "payments" else {}}],
    }
    ours, nodes = model(kind, encoder, layers), [*IDS, "new"]
    theirs, before = moved(ours, graph_of(kind, **changes)), ours.predict(IDS)
    found = chances(ours.predict(nodes, **changes))
    assert found == pytest.approx(chances(theirs.predict(nodes)), abs=1e-6)
    for node in (HUB, "new"):
        answer, wanted = ours.explain(node, **changes), figures(theirs.explain(node))
        if answer.effect_class != answer.prediction.label:  # the other of the two classes
            wanted[:, 1] *= -1
        assert figures(answer) == pytest.approx(wanted, abs=1e-5)
    assert ours.predict(IDS) == before and found[0] != pytest.approx(chances(before)[0], abs=1e-6)


@every_model
def test_an_exact_effect_is_the_what_if_without_that_pair_also_in_a_sample(kind, encoder, layers):
    added = [link(kind, "a1", HUB), link(kind, ALONE, HUB)]
    for fanout in (None, 3):
        predictor = resampled(model(kind, encoder, layers), kind, fanout)
        answer = predictor.explain(HUB, add_edges=added)
        exact, label = [e for e in answer.edges if e.effect_exact], answer.effect_class
        assert len(exact) > 3 and answer.truncated == bool(fanout)
        for edge in exact:
            [cut] = predictor.predict([HUB], [(edge.source, edge.target)], added).predictions
            fall = log_odds(answer.prediction, label) - log_odds(cut, label)
            assert edge.effect == pytest.approx(fall, abs=1e-4)


@every_model
def test_a_node_given_many_neighbours_scores_like_a_new_node_with_them(kind, encoder, layers):
    predictor, many = model(kind, encoder, layers), IDS[6:36]
    features = (
        {"balance": graph_of(kind).table["balance"][-2].as_py()} if kind == "payments" else {}
    )
    gone, new = [(LEAF, "a5")], [{"id": "new", "features": features}]
    old, twin = (
        chances(predictor.predict([node], gone, [link(kind, node, n) for n in many], new))
        for node in (LEAF, "new")
    )
    assert old == pytest.approx(twin, abs=1e-6)
    assert old != pytest.approx(chances(predictor.predict([LEAF])), abs=1e-5)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_without_features_a_nodes_only_edge_is_all_that_it_has(encoder, layers):
    predictor = model("featureless", encoder, layers)
    cut = chances(predictor.predict([LEAF], [(LEAF, "a5")]))
    assert cut == pytest.approx(chances(predictor.predict([ALONE])), abs=1e-7)
    assert cut != pytest.approx(chances(predictor.predict([LEAF])), abs=1e-5)


@pytest.mark.parametrize(
    "values", [{}, {"inputs__edges": False}, {"method__name": "mlp"}], ids=["counts", "five", "mlp"]
)
def test_no_explanation_says_that_features_decide_where_there_are_none(values):
    predictor = trained("featureless", **values)
    said = " ".join(warning for node in IDS for warning in predictor.explain(node).warnings)
    assert "features decide" not in said and predictor.explain(ALONE).warnings


def test_features_that_all_nodes_share_do_not_decide():
    graph = small_graph().with_features(np.ones((60, 3)))
    [warning] = Predictor(fit(small_spec(train__epochs=1), graph), graph).explain(59).warnings
    assert "nothing of it to go by" in warning


def test_a_model_on_structural_features_says_that_a_what_if_leaves_them_stale():
    stale, fresh = trained("featureless", inputs__edges=False), trained("featureless")
    for ask in (lambda p, *cut: p.predict([LEAF], cut), lambda p, *cut: p.explain(LEAF, 1, 0, cut)):
        for predictor, cut in ((stale, [(LEAF, "a5")]), (stale, []), (fresh, [(LEAF, "a5")])):
            told = [w for w in ask(predictor, *cut).warnings if "does not update" in w]
            assert len(told) == (predictor is stale and bool(cut))
            assert all("Train again" in warning for warning in told)


@pytest.mark.parametrize("kind", ["payments", "featureless"])
def test_an_edge_outside_the_sample_moves_the_answer_only_if_its_warning_says_so(kind):
    predictor, outcomes = resampled(model(kind, "sage", 2), kind, 3), set()
    before = chances(predictor.predict([HUB]))
    for ends in sorted(map(sorted, set(map(pair, PAYMENTS)))):
        answer = predictor.predict([HUB], [ends])
        for warning in answer.warnings:
            assert "is outside the sample" in warning
            outcomes.add(("still counts" in warning, bool((chances(answer) != before).any())))
    assert {(True, True), (False, False)} <= outcomes and (False, True) not in outcomes


def test_direction_type_time_and_columns_each_count_and_so_does_a_repeat():
    edge, predictor = payment(LEAF, "a5"), model("payments", "sage", 2)
    others = [payment("a5", LEAF), edge | {"type": "card"}, edge | {"time": "2024-01-01"}]
    others += [payment(LEAF, "a5", amount=5), payment(LEAF, "a5", channel="App")]
    answers = [predictor.predict([LEAF], (), added) for added in ([], [edge], [edge, edge])]
    answers += [predictor.predict([LEAF], (), [other]) for other in others]
    assert len({chances(answer)[0, 0] for answer in answers}) == len(answers)
    assert not any(answer.warnings for answer in answers)


@pytest.mark.parametrize(
    "written",
    [
        {"time": "1 March 2024", "type": "WIRE", "columns": {"Amount": "50", "channel": " web"}},
        {"time": 1709251200},
        {"time": date(2024, 3, 1)},
        {"time": np.datetime64("2024-03-01", "ns")},
    ],
)
def test_values_are_read_as_a_files_are(written):
    edge, predictor = payment(LEAF, HUB), model("payments", "sage", 2)
    assert predictor.explain(LEAF, add_edges=[edge | written]) == predictor.explain(
        LEAF, add_edges=[edge]
    )


def test_without_direction_the_order_of_the_ends_does_not_matter():
    predictor = trained("undirected")
    added = [payment("a1", HUB), payment(ALONE, HUB)]
    wanted = chances(moved(predictor, graph_of("undirected", added)).predict(IDS))
    for edges in (added, [payment(HUB, "a1"), payment(HUB, ALONE)]):
        assert chances(predictor.predict(IDS, (), edges)) == pytest.approx(wanted, abs=1e-6)


def test_a_pair_runs_from_its_first_id_to_its_second():
    plain = small_graph()
    ends = plain.edge_index[:, plain.edge_index[0] > plain.edge_index[1]]
    graph, edited = (
        Graph.from_edges(np.hstack([ends, more]), plain.x, plain.y, directed=True)
        for more in (ends[:, :0], [[0], [59]])
    )
    predictor = Predictor(fit(small_spec(train__epochs=1), graph), graph)
    wanted = chances(moved(predictor, edited).predict([59]))
    assert chances(predictor.predict([59], (), [(0, 59)])) == pytest.approx(wanted, abs=1e-6)
    assert chances(predictor.predict([59], (), [(59, 0)])) != pytest.approx(wanted, abs=1e-4)


def test_removing_a_pair_with_very_many_rows_leaves_none_of_them_behind():
    predictor, rng = model("payments", "sage", 2), np.random.default_rng(0)
    flood = [payment(LEAF, HUB, amount=amount) for amount in rng.lognormal(9, 2, 20_000).tolist()]
    flooded = moved(predictor, graph_of("payments", flood))
    found = chances(flooded.predict(IDS, [(HUB, LEAF)]))
    assert found == pytest.approx(chances(predictor.predict(IDS)), abs=1e-7)


def test_a_model_that_reads_no_edge_data_takes_the_same_requests():
    predictor = trained(inputs__edges=False)
    repeat = predictor.predict([LEAF], (), [payment("a5", LEAF)])
    assert repeat.predictions == [predictor.predict_one(LEAF)] and "already" in repeat.warnings[0]
    answer = predictor.explain(ALONE, add_edges=[payment(ALONE, LEAF)])
    [edge] = (edge for edge in answer.edges if edge.hop == 1)
    assert edge.rows[0].columns == {"amount": 50, "channel": "Web"}


@pytest.mark.parametrize(
    ("kind", "edge", "message"),
    [
        ("payments", (HUB, LEAF), r"add_edges\.1\.type: .* have types.*card, refund, wire"),
        ("payments", payment(HUB, LEAF, "wier"), r"add_edges\.1\.type: .*Did you mean 'wire'"),
        ("payments", payment(HUB, LEAF, time="soon"), r"add_edges\.1\.time: 'soon'.*Give a date"),
        ("payments", payment(HUB, LEAF, time="01/02/2024"), r"add_edges\.1\.time: "),
        ("payments", payment(HUB, LEAF, time=[1]), r"add_edges\.1\.time: "),
        ("payments", payment(HUB, LEAF, amount="much"), "add_edges: New edge 2 has 'much'"),
        ("payments", payment(HUB, LEAF) | {"columns": {"amont": 1}}, "Did you mean 'amount'"),
        ("payments", payment(HUB, LEAF) | {"amount": 1}, r"add_edges\.1\.amount: Unknown field"),
        ("payments", {"source": HUB}, r"add_edges\.1\.target: This is required"),
        ("payments", (HUB, LEAF, "wire"), r"add_edges\.1: Give a pair"),
        ("featureless", payment(HUB, LEAF), r"add_edges\.1\.type: .* have no types"),
        ("featureless", {"source": HUB, "target": LEAF, "time": 0}, "have no times"),
        ("featureless", {"source": HUB, "target": LEAF, "columns": {"a": 1}}, "have no columns"),
    ],
)
def test_a_bad_edge_is_named_with_its_cure(kind, edge, message):
    with pytest.raises(InputError, match=message):
        model(kind, "sage", 2).predict([HUB], add_edges=[link(kind, HUB, ALONE), edge])
