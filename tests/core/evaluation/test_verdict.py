import numpy as np

from gcensor_core.evaluation.metrics import score
from gcensor_core.evaluation.verdict import missed_classes, unbeaten_baselines

RIVALS = {
    "majority": {"pr_auc/fraud": 0.1, "loss": 0.33},
    "features_only": {"pr_auc/fraud": 0.3, "loss": 0.3},
    "trees": {"pr_auc/fraud": 0.8, "loss": 0.1},
}


def test_a_model_that_beats_every_baseline_gets_no_warning():
    test = {"pr_auc/fraud": 0.81, "loss": 0.09, "flip": 0.2}
    for metric in (*test, "pr_auc/absent"):
        assert unbeaten_baselines(metric, test, RIVALS) == []


def test_every_unbeaten_baseline_is_named_with_the_cure_for_the_simplest():
    [said] = unbeaten_baselines("pr_auc/fraud", {"pr_auc/fraud": 0.3, "loss": 0.2}, RIVALS)
    assert said == (
        "With a test pr_auc/fraud of 30.0%, the model does not beat a model that sees only each "
        "node's own features (30.0%) or boosted trees on neighbour aggregates (80.0%). The edges "
        "did not help it. Check that they join related nodes, or try a `search`."
    )
    [said] = unbeaten_baselines("loss", {"pr_auc/fraud": 0.9, "loss": 0.2}, RIVALS)
    assert "loss of 0.200, the model does not beat boosted trees" in said


def test_no_model_is_compared_with_itself_and_no_rival_is_named_twice():
    [said] = unbeaten_baselines("loss", RIVALS["features_only"] | {"flip": 0}, RIVALS)
    assert "own features" not in said
    featureless = RIVALS | {"features_only": RIVALS["majority"]}
    [said] = unbeaten_baselines("loss", {"loss": 0.4}, featureless)
    assert "majority class" in said and "own features" not in said


def test_a_class_that_is_never_predicted_is_named():
    y, sizes = np.array([0] * 90 + [1] * 10), {"honest": 90, "fraud": 10, "absent": 0}
    scores = np.log(np.tile([0.89, 0.1, 0.01], (100, 1)))
    [said] = missed_classes(score(scores, y, list(sizes)), sizes)
    assert "never predicts the class 'fraud'" in said and "0 of the 10 " in said
    assert "train.class_weights" in said
    scores[-1] = np.log([0.1, 0.89, 0.01])
    assert missed_classes(score(scores, y, list(sizes)), sizes) == []


def test_of_many_missed_classes_the_largest_are_named():
    sizes = {f"c{number}": number for number in range(1, 6)}
    [said] = missed_classes({f"recall/{label}": 0 for label in sizes}, sizes)
    assert "classes 'c5', 'c4', 'c3' and 2 more" in said and "0 of the 15 " in said
