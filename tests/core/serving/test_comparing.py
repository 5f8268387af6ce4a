import numpy as np
import pytest

from gcensor_core import Predictor, compare_models, fit
from gcensor_core.base.errors import InputError
from gcensor_core.evaluation import paired
from support import small_spec
from weeks import applied, graph_from, grown, tables, trained


@pytest.fixture(autouse=True)
def _few_draws(monkeypatch):
    monkeypatch.setattr(paired, "DRAWS", 80)


def retrained(graph, **values):
    spec = small_spec(dataset="small/2", split__seed=1, train__epochs=1, **values)
    return Predictor(fit(spec, graph), graph)


def test_both_are_judged_on_nodes_that_neither_has_learnt_from_with_the_same_labels():
    accounts, payments = grown()
    champion, challenger = trained(), retrained(graph_from(accounts, payments))
    found = compare_models(champion, challenger)
    learnt = {node for model in (champion, challenger) for ids in model.learnt for node in ids}
    judged = accounts["label"].notna() & ~accounts["id"].isin(learnt)
    assert (found.nodes, found.left_out) == (judged.sum(), len(learnt))
    blind = graph_from(accounts.assign(label=accounts["label"].mask(judged)), payments)
    [loss], y = [m for m in found.metrics if m.metric == "loss"], challenger.graph.y[judged]
    for model, value in (champion, loss.champion), (challenger, loss.challenger):
        chances = applied(model, blind).predict_all()[judged]
        assert value == pytest.approx(-np.log(chances[range(len(y)), y]).mean(), abs=1e-5)
    assert loss.low < loss.difference < loss.high
    settings = {s.setting: (s.champion, s.challenger) for s in found.settings}
    assert settings["trained_on"] == ("small", "small/2") and settings["split.seed"] == (0, 1)
    assert "encoder.hidden" not in settings
    assert found.metrics[0].metric == found.metric and f"{found.nodes} nodes" in found.verdict


def test_a_model_ties_with_its_applied_self_and_beats_a_poor_one():
    graph = graph_from(*grown())
    tie = compare_models(trained(), applied(trained(), graph))
    assert {(m.low, m.difference, m.high, m.better) for m in tie.metrics} == {(0, 0, 0, None)}
    assert tie.settings == [] and tie.verdict.startswith("Neither")
    poor = trained(method__name="supervised", train__lr=1e-6)
    for metric in ("roc_auc", "loss"):
        assert compare_models(trained(), poor, graph, metric).better == "champion"
    assert compare_models(poor, trained(), graph, "loss").verdict.startswith("The challenger is")


def test_it_says_when_no_nodes_or_too_few_are_left():
    accounts, payments = tables()
    known = accounts["id"].isin(trained().learnt.train)
    none = compare_models(trained(), trained(), graph_from(accounts[known], payments))
    assert (none.nodes, none.left_out, none.metrics) == (0, known.sum(), [])
    assert "cannot be compared" in none.verdict
    few = compare_models(trained(), trained(), graph_from(*tables(15, 1, "b")))
    assert few.verdict.startswith("Too few")


def test_a_class_that_only_one_knows_is_left_out_and_a_lost_column_names_the_model():
    accounts, payments = grown()
    accounts.loc[300:, "label"] = "mule"
    graph = graph_from(accounts, payments, ("mule", "honest", "fraud"))
    found = compare_models(trained(), challenger := retrained(graph, method__name="supervised"))
    assert "'mule', so the 60 nodes" in found.warnings[0]
    assert "recall/fraud" in {m.metric for m in found.metrics}
    assert [s.setting for s in found.settings if s.setting.startswith("method")] == ["method.name"]
    with pytest.raises(InputError, match=r"The champion cannot be applied.*'balance'"):
        compare_models(
            trained(), challenger, graph_from(accounts[:99].drop(columns="balance"), payments)
        )
    with pytest.raises(InputError, match="Did you mean 'pr_auc'"):
        compare_models(trained(), challenger, metric="prauc")


@pytest.mark.parametrize("count", [1000, 8000])
def test_the_interval_is_as_wide_as_theory_says_also_when_draws_are_smaller(count, monkeypatch):
    monkeypatch.setattr(paired, "MOST_SCORES", 0)
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=count)
    labels = [np.where(rng.random(count) < right, y, 1 - y) for right in (0.7, 0.8)]
    sides = [paired.Outcomes(np.log(0.2 + 0.6 * np.eye(2)[said]), said) for said in labels]
    accuracy, *_ = found = paired.differences(*sides, y, ("a", "b"))
    gains = (labels[1] == y).astype(int) - (labels[0] == y)
    width = 2 * 1.96 * gains.std() / np.sqrt(count)
    assert accuracy.high - accuracy.low == pytest.approx(width, rel=0.25)
    assert accuracy.better == "challenger" and found == paired.differences(*sides, y, ("a", "b"))
