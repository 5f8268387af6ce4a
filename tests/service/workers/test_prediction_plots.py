import numpy as np
import pytest

from gcensor_core.evaluation.diagnostics import diagnose
from gcensor_service.workers.plots.predictions import curves_figure


@pytest.mark.parametrize(("count", "about"), [(2, "fraud"), (3, "the predicted class")])
def test_the_calibration_plot_says_whose_probability_it_shows(count, about):
    y, scores = np.array([0] * 8 + [1, count - 1]), np.log(np.full((10, count), 1 / count))
    axes = curves_figure(diagnose(scores, y, ["honest", "fraud", "bot"][:count]), "fit").axes[2]
    assert (axes.get_xlabel(), axes.get_ylabel()) == (f"probability of {about}", "true rate")
