import numpy as np
import pytest

from gcensor_core.answers.drift import ColumnDrift, Drift, DriftBin
from gcensor_core.answers.reasons import Importance
from gcensor_core.evaluation.diagnostics import diagnose
from gcensor_service.workers.plots.drift import drift_figure
from gcensor_service.workers.plots.importance import importance_figure
from gcensor_service.workers.plots.labels import plain
from gcensor_service.workers.plots.predictions import confusion_figure, curves_figure


@pytest.mark.parametrize(("count", "about"), [(2, "fraud"), (3, "the predicted class")])
def test_the_calibration_plot_says_whose_probability_it_shows(count, about):
    y, scores = np.array([0] * 8 + [1, count - 1]), np.log(np.full((10, count), 1 / count))
    axes = curves_figure(diagnose(scores, y, ["honest", "fraud", "bot"][:count]), "fit").axes[2]
    assert (axes.get_xlabel(), axes.get_ylabel()) == (f"probability of {about}", "true rate")


def test_no_long_name_is_cut_off():
    long, title = "PAYMENTS OF $5 TO $10 FROM ABROAD", f"{'model' * 12}/1 on {'data' * 16}/2"
    bins = [DriftBin(label=long, then=0.5, now=1)]
    column = ColumnDrift.model_construct(column=long, of="edges", score=1, level="large", bins=bins)
    for figure in (
        confusion_figure(diagnose(np.log(np.full((2, 2), 0.5)), np.arange(2), [long, "b"]), "fit"),
        importance_figure(
            [Importance.model_construct(column=long, of="node", importance=1)], title
        ),
        drift_figure(
            Drift.model_construct(columns=[column], trained_on=long, level="large"), "fit"
        ),
    ):
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0 and all(drawn.max <= figure.get_size_inches())


def test_long_names_with_one_start_stay_apart():
    assert len({plain(f"Artificial_Intelligence/Machine_Learning/{end}") for end in "AB"}) == 2
