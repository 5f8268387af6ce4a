import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn import metrics as sk

from gcensor_core.evaluation.diagnostics import MOST_CLASSES, diagnose
from gcensor_core.evaluation.metrics import merit, score


def outcomes(shares, nodes=500):
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), nodes, p=shares)
    return log_softmax(rng.standard_normal((nodes, len(shares))) + np.eye(len(shares))[y], 1), y


def test_several_classes_agree_with_scikit_learn():
    scores, y = outcomes([0.6, 0.3, 0.1])
    guess, chances = scores.argmax(1), np.exp(scores)
    wanted = {
        "accuracy": sk.accuracy_score(y, guess),
        "loss": sk.log_loss(y, chances),
        "macro_f1": sk.f1_score(y, guess, average="macro"),
        "roc_auc": sk.roc_auc_score(y, chances, multi_class="ovr"),
        "pr_auc": sk.average_precision_score(np.eye(3)[y], chances),
    }
    for name, rate in (("precision", sk.precision_score), ("recall", sk.recall_score)):
        rates = zip("abc", rate(y, guess, average=None), strict=True)
        wanted |= {f"{name}/{label}": value for label, value in rates}
    for name, area in (("pr_auc", sk.average_precision_score), ("roc_auc", sk.roc_auc_score)):
        wanted |= {f"{name}/{'abc'[c]}": area(y == c, chances[:, c]) for c in range(3)}
    found = score(scores, y, "abc")
    del found["calibration_error"]
    assert found == pytest.approx(wanted)
    assert score(scores, y, "abc", {"loss", "recall/b"}).keys() == {"loss", "recall/b"}


@pytest.mark.parametrize("rare", [0, 1])
def test_of_two_classes_pr_auc_is_that_of_the_rarer(rare):
    scores, y = outcomes(np.roll([0.1, 0.9], rare))
    wanted = sk.average_precision_score(y == rare, scores[:, rare])
    assert score(scores, y, "ab")["pr_auc"] == pytest.approx(wanted)


def test_calibration_error_is_the_mean_gap_between_confidence_and_accuracy():
    scores = np.log([[0.9, 0.1]] * 4 + [[0.45, 0.55]] * 2)
    found = score(scores, np.array([0, 0, 1, 1, 1, 1]), "ab")
    assert found["calibration_error"] == pytest.approx((4 * 0.4 + 2 * 0.45) / 6)
    assert merit(found, "calibration_error") < merit(
        found | {"calibration_error": 0}, "calibration_error"
    )


def test_calibration_error_shows_a_fault_in_the_few_nodes_that_get_a_rare_label():
    scores = np.log([[0.95, 0.05]] * 1900 + [[0.4, 0.6]] * 100)
    y = np.repeat([0, 1, 0, 1], [1805, 95, 86, 14])
    assert score(scores, y, "ab")["calibration_error"] == pytest.approx(0.46 / 2)


def test_what_the_labels_leave_undefined_is_left_out():
    found = score(np.log([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]]), np.array([0, 0]), "abc")
    assert not found.keys() & {"roc_auc", "pr_auc", "recall/b", "precision/c"}
    assert (found["precision/b"], found["recall/a"], found["macro_f1"]) == (0, 0.5, 1 / 3)


def test_the_plots_data_match_the_metrics():
    scores, y = outcomes([0.6, 0.3, 0.1], nodes=150)
    found = diagnose(scores, y, "abc")
    assert found.confusion == sk.confusion_matrix(y, scores.argmax(1)).tolist()
    areas = [sk.auc(*zip(*line, strict=True)) for line in found.roc.values()]
    assert np.mean(areas) == pytest.approx(score(scores, y, "abc")["roc_auc"])
    assert found.pr["c"][-1] == pytest.approx((1, np.mean(y == 2)))


def test_a_matrix_of_very_many_classes_still_counts_every_node():
    scores, y = outcomes(np.full(100, 0.01))
    found = diagnose(scores, y, list(map(str, range(100))))
    assert (len(found.classes), np.sum(found.confusion)) == (MOST_CLASSES + 1, len(y))
