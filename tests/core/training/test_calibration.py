from dataclasses import replace

import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.training.calibration import fit_temperature
from support import small_graph, small_spec


@pytest.mark.parametrize("factor", [0.5, 1, 4])
def test_it_finds_the_factor_by_which_scores_are_too_sure(factor):
    scores = 2 * torch.randn(20_000, 4)
    y = torch.multinomial(scores.softmax(1), 1)[:, 0]
    assert fit_temperature((factor * scores).log_softmax(1), y) == pytest.approx(factor, rel=0.05)


def test_a_few_nodes_without_a_mistake_do_not_make_a_model_certain():
    y = torch.arange(8) % 2
    scores = (3 * torch.eye(2)[y]).log_softmax(1)
    served = (scores / fit_temperature(scores, y)).softmax(1)
    assert served.max(1).values.tolist() == pytest.approx([0.9] * 8, abs=1e-3)


def test_served_probabilities_are_calibrated_and_no_label_or_edge_probability_changes():
    graph = small_graph(nodes=300, edges=600)
    bundle = fit(small_spec(train__epochs=1, train__lr=0.003), graph)
    served, raw = Predictor(bundle, graph), Predictor(replace(bundle, temperature=1), graph)
    assert served.evaluate("val")["loss"] < raw.evaluate("val")["loss"]
    assert served.evaluate("test")["accuracy"] == raw.evaluate("test")["accuracy"]
    ours, theirs = ([edge.probability for edge in p.explain(0).edges] for p in (served, raw))
    assert ours == theirs
