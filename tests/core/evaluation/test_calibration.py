from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax

from gcensor_core import Bundle, Graph, Predictor, fit
from gcensor_core.evaluation.calibration import calibrate
from support import small_graph, small_spec


def outcomes(nodes, classes):
    scores = 2 * torch.randn(nodes, classes)
    return scores.numpy(), torch.multinomial(scores.softmax(1), 1)[:, 0].numpy()


@pytest.mark.parametrize("factor", [0.5, 1, 4])
def test_it_finds_the_factor_by_which_scores_are_too_sure(factor):
    scores, y = outcomes(20_000, 4)
    temperature, offsets = calibrate(factor * scores, y)
    assert temperature == pytest.approx(factor, rel=0.05) and not any(offsets)


def test_a_class_that_is_clearly_overrated_gets_an_offset():
    scores, y = outcomes(5000, 2)
    temperature, offsets = calibrate(np.add(scores, [0, 2]), y)
    assert (temperature, offsets[0] - offsets[1]) == pytest.approx((1, 2), rel=0.1)


def test_a_few_nodes_without_a_mistake_do_not_make_a_model_certain():
    y = np.arange(8) % 2
    scores = 3 * np.eye(2)[y]
    assert softmax(scores / calibrate(scores, y)[0], 1).max(1) == pytest.approx([0.9] * 8, abs=1e-3)


def test_class_weights_set_the_label_and_leave_the_probabilities_true(tmp_path):
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.1).astype(int)
    x = rng.standard_normal((4000, 4)) + 0.4 * y[:, None]
    graph = Graph.from_edges(rng.integers(4000, size=(2, 4000)), x, y, classes=["fine", "fraud"])
    train = {"class_weights": "balanced", "epochs": 5, "lr": 0.02, "batch_size": 256}
    fit(small_spec(method__name="supervised", train=train), graph).save(tmp_path / "model")
    predictor = Predictor(bundle := Bundle.load(tmp_path / "model"), graph)
    assert bundle.chosen["train.monitor"] == "pr_auc/fraud"

    test = np.flatnonzero(bundle.split == 2)
    answers = predictor.predict(test.tolist()).to_frame()
    flagged, metrics = answers["label"] == "fraud", predictor.evaluate()
    assert y[test][flagged].mean() == metrics["precision/fraud"] and metrics["recall/fraud"] > 0.4
    assert answers["probability_fraud"][flagged].mean() == pytest.approx(
        metrics["precision/fraud"], abs=0.05
    )
    assert predictor.labels(predictor.predict_all()[test]) == answers["label"].tolist()
    assert predictor.explain(answers["node"][flagged].iloc[0]).prediction.label == "fraud"
    tilted = Predictor(replace(bundle, offsets=(), label_weights=()), graph).evaluate()
    assert metrics["calibration_error"] < 0.08 < 0.25 < tilted["calibration_error"]


def test_served_probabilities_are_calibrated_and_no_edge_probability_changes():
    graph = small_graph(nodes=300, edges=600)
    bundle = fit(small_spec(train__epochs=1, train__lr=0.003, method__scorer="learned"), graph)
    served, raw = (
        Predictor(bundle, graph),
        Predictor(replace(bundle, temperature=1, offsets=()), graph),
    )
    assert served.evaluate("val")["loss"] < raw.evaluate("val")["loss"]
    ours, theirs = ([edge.probability for edge in p.explain(0).edges] for p in (served, raw))
    assert ours == theirs
