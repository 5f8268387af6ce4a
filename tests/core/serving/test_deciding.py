from dataclasses import replace

import numpy as np
import pytest

from gcensor_core import Bundle, Predictor, Spec, decide, fit, top_unlabelled, trade_off
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import rows_in
from gcensor_core.serving.deciding import check_decision, decide_after_fit, operating_point
from support import small_graph, small_spec
from weeks import applied, graph_from, grown, tables, trained


def decided(predictor, label="fraud", **goal):
    return Predictor(decide(predictor, {"class": label} | goal), predictor.source_graph)


def flags(predictor, label="fraud"):
    return np.array(predictor.labels(predictor.predict_all())) == label


@pytest.mark.parametrize("goal", ["precision", "recall"])
def test_the_cut_is_the_best_that_meets_the_goal_on_validation_nodes(goal):
    model = decided(trained(), **{goal: 0.8})
    val = rows_in(model.bundle.split, "val")
    chance, truth = model.predict_all()[val, 0], model.graph.y[val] == 0
    options = [((truth & (chance >= t)).sum(), (chance >= t).sum()) for t in chance]
    if goal == "precision":
        best = max((o for o in options if o[0] / o[1] >= 0.8), key=lambda o: (o[0], -o[1]))
    else:
        best = min((o for o in options if o[0] / truth.sum() >= 0.8), key=lambda o: o[1])
    found = model.bundle.cut.validation.precision
    assert (found.count, found.total) == best
    assert model.evaluate("val")[f"{goal}/fraud"] >= 0.8


@pytest.mark.parametrize(
    "values",
    [{}, {"method__predict_on": "positive"}, {"train__class_weights": "balanced"}],
    ids=["default", "positive", "weights"],
)
def test_the_cut_decides_every_label_and_moves_no_probability(values, tmp_path):
    parent = trained(**values)
    decided(parent, share=0.8).bundle.save(tmp_path / "bundle")
    model = Predictor(Bundle.load(tmp_path / "bundle"), parent.source_graph)
    assert np.array_equal(model.predict_all(), parent.predict_all())
    flagged, ids, test = flags(model), model.graph.ids, rows_in(model.bundle.split, "test")
    assert flagged.sum() == 192
    assert [p.label == "fraud" for p in model.predict(ids).predictions] == flagged.tolist()
    row = np.flatnonzero(flagged != flags(parent))[0]
    assert model.explain(ids[row]).prediction.label == "fraud"
    point, hits = operating_point(model), (flagged & (model.graph.y == 0))[test].sum()
    assert (point.test.precision.count, point.test.share.count) == (hits, flagged[test].sum())
    assert point.test.precision.low < point.test.precision.value < point.test.precision.high
    assert model.evaluate()["precision/fraud"] == point.test.precision.value
    assert model.diagnose().confusion[0][0] == hits
    assert model.bundle.spec.decision.share == 0.8


def test_a_probability_that_is_shown_as_the_cut_is_flagged():
    for row in range(4):
        shown = trained().predict_all()[row, 0]
        for value, flagged in (float(str(shown)), True), (float(np.nextafter(shown, 2)), False):
            model = decided(trained(), probability=value)
            said = model.predict_one(f"a{row}")
            assert (said.label == "fraud") == flagged
            assert (said.probabilities["fraud"] >= model.bundle.cut.threshold) == flagged


def test_below_the_cut_a_node_gets_the_best_other_class():
    graph = small_graph()
    model = decided(Predictor(fit(small_spec(train__epochs=1), graph), graph), "a", probability=0.9)
    chances = np.array([[0.6, 0.1, 0.3], [0.89, 0.1, 0.01], [0.9, 0.1, 0], [0.1, 0.2, 0.7]])
    assert model.labels(chances) == ["c", "b", "a", "c"]
    assert model.sureness(chances)[2] == pytest.approx(0.5)


@pytest.mark.parametrize("goal", ["precision", "recall", "share"])
def test_no_test_label_moves_the_cut_of_an_applied_model(goal):
    accounts, payments = grown()
    child = applied(trained(), graph_from(accounts, payments))
    accounts.loc[rows_in(child.bundle.split, "test"), "label"] = "fraud"
    other = applied(trained(), graph_from(accounts, payments))
    assert decided(child, **{goal: 0.7}).bundle.cut == decided(other, **{goal: 0.7}).bundle.cut


def test_applying_keeps_the_cut_and_reports_it_on_the_new_nodes():
    parent = decided(trained(), recall=0.9)
    child = applied(parent, graph_from(*tables(100, 1, "b")))
    assert child.bundle.cut == parent.bundle.cut
    assert np.array_equal(flags(child), child.predict_all()[:, 0] >= parent.bundle.cut.threshold)
    assert operating_point(child).test.share.total == (child.graph.y >= 0).sum()
    assert trade_off(child).points == []
    with pytest.raises(InputError, match=r"No validation node.*`share` or `probability`"):
        decided(child, precision=0.5)
    assert decided(child, share=0.1).bundle.cut.validation is None


def test_a_goal_out_of_reach_says_what_can_be_reached_and_costs_no_fit():
    weights = {k: -v if "classify" in k else v for k, v in trained().bundle.weights.items()}
    graph, bundle = trained().source_graph, replace(trained().bundle, weights=weights)
    with pytest.raises(InputError, match="No cut reaches a precision of 1 ") as refusal:
        decided(Predictor(bundle, graph), precision=1)
    reachable = float(refusal.value.message.split("The highest is ")[1].split(",")[0])
    assert decided(Predictor(bundle, graph), precision=reachable).bundle.cut
    with pytest.raises(InputError, match=r"smallest share is 0\.004167"):
        decided(trained(), share=0.001)

    def after_fit(precision):
        spec = bundle.spec.with_values({"decision": {"class": "fraud", "precision": precision}})
        return decide_after_fit(replace(bundle, spec=spec), graph)

    with pytest.warns(UserWarning, match="no operating point"):
        kept = after_fit(1)
    assert kept.cut is None and kept.weights is weights and "The highest is" in kept.unmet_goal
    assert after_fit(reachable).cut.value == reachable


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ({"class": "frad", "recall": 0.5}, "decision.class: .*Did you mean 'fraud'"),
        ({"class": "fraud"}, "decision: Give exactly one of"),
        ({"class": "fraud", "recall": 0.5, "share": 0.1}, "decision: Give exactly one of"),
        ({"class": "fraud", "share": 2}, "decision.share: "),
        ({"label": "fraud", "share": 0.1}, "decision.label: Unknown field"),
    ],
)
def test_a_wrong_decision_is_refused_before_a_fit_and_after(decision, message):
    with pytest.raises(InputError, match=message):
        check_decision(Spec.parse({"dataset": "a", "decision": decision}).decision, trained().graph)
    with pytest.raises(InputError, match=message):
        decide(trained(), decision)


def test_a_point_of_the_curve_can_be_picked_by_its_threshold():
    curve = trade_off(trained())
    assert curve.label == "fraud" and curve.points[-1].recall == curve.points[-1].share == 1
    for point in curve.points[::15]:
        model = decided(trained(), probability=point.threshold)
        found = model.bundle.cut.validation
        assert (found.precision.value, found.recall.value) == (point.precision, point.recall)
        assert flags(model).mean() == pytest.approx(point.share_of_all)


def test_the_top_list_has_the_likeliest_unlabelled_nodes():
    model = decided(trained(), share=0.1)
    rows = np.flatnonzero(model.graph.y < 0)
    best = rows[np.argsort(-model.predict_all()[rows, 0])[:5]]
    top = top_unlabelled(model, count=5)
    assert [node.id for node in top.nodes] == [f"a{row}" for row in best]
    assert (top.unlabelled, top.predicted) == (len(rows), flags(model)[rows].sum())
