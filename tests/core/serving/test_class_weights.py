"""Under class weights, the served label need not be the most probable class."""

import numpy as np
import pytest

from gcensor_core.serving.suggestions import suggest_nodes
from payments import IDS, graph_of, moved, trained


@pytest.fixture(scope="module")
def predictor():
    """It serves `fraud` for about half of the nodes, at a probability of a few percent."""
    rare = moved(trained(), graph_of("payments"), offsets=(-4.0, 0.0))
    middle = float(np.median(rare.predict_all()[:, 0]))
    return moved(rare, graph_of("payments"), label_weights=(1 - middle, middle))


def test_an_explanation_is_about_the_served_label_and_says_why_it_is_not_the_likeliest(predictor):
    answers = [predictor.explain(node) for node in IDS[:20]]
    assert {answer.prediction.label for answer in answers} == {"fraud", "honest"}
    for answer in answers:
        label, said = answer.prediction.label, " ".join(answer.warnings)
        assert ("although 'honest' is more probable" in said) == (label == "fraud")
        assert "features decide" not in said or answer.features_only.prediction.label == label


def test_pyg_explains_the_served_label(predictor):
    held_out, targets = predictor.bundle.split != 0, predictor.explain_pyg(IDS[0]).target.numpy()
    served = np.array(predictor.labels(predictor.predict_all()))
    assert (np.array(predictor.graph.classes)[targets] == served)[held_out].all()


def test_the_uncertain_nodes_are_those_nearest_to_a_change_of_label(predictor):
    weighted = np.log(predictor.predict_all() * predictor.bundle.label_weights)
    margins = {
        IDS[row]: np.ptp(weighted[row]) for row in np.flatnonzero(predictor.bundle.split == 1)
    }
    found = [node.id for node in suggest_nodes(predictor).uncertain]
    assert found == sorted(margins, key=margins.get)[:5]
