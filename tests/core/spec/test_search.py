import pytest

from gcensor_core import Spec
from gcensor_core.spec.grid import expand
from gcensor_core.spec.search import SearchConfig

FITS = {
    "collapsed": {"accuracy": 0.9, "loss": 0.3, "flip": 0.05, "collapsed": 1},
    "no scorer": {"accuracy": 0.895, "loss": 0.4},
    "sound": {"accuracy": 0.89, "loss": 0.4, "flip": 0.1, "collapsed": 0},
    "sound but poor": {"accuracy": 0.7, "loss": 0.9, "flip": 0.4, "collapsed": 0},
}


@pytest.mark.parametrize(
    ("settings", "winner"),
    [
        ({}, "sound"),
        ({"metric": "loss"}, "sound"),
        ({"metric": "flip"}, "sound but poor"),
        ({"like_accuracy": 0.001}, "collapsed"),
        ({"like_accuracy": None}, "collapsed"),
    ],
)
def test_a_collapsed_scorer_loses_to_a_sound_one_of_like_accuracy(settings, winner):
    assert SearchConfig(**settings).choose(list(FITS), FITS.get) == winner


@pytest.mark.parametrize(
    ("metric", "train", "monitor"),
    [
        ("recall/blue", {}, "recall/blue"),
        ("calibration_error", {}, "loss"),
        ("flip", {}, "accuracy"),
        ("pr_auc", {"monitor": "loss"}, "loss"),
    ],
)
def test_early_stopping_follows_the_searchs_metric_unless_told_otherwise(metric, train, monitor):
    [cell] = expand(Spec.parse({"dataset": "d", "train": train, "search": {"metric": metric}}))
    assert cell.spec.train.monitor == monitor
