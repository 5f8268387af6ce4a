import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from gcensor_core.evaluation import ranking


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), max_size=30))
def test_curves_and_areas_are_scikit_learns_with_ties(cases):
    task = tuple(map(np.array, zip((True, 0), (False, 1), *cases, strict=True)))
    assert ranking.roc_auc(*task) == pytest.approx(metrics.roc_auc_score(*task))
    assert ranking.pr_auc(*task) == pytest.approx(metrics.average_precision_score(*task))
    roc = metrics.roc_curve(*task, drop_intermediate=False)[:2]
    np.testing.assert_allclose(ranking.roc_curve(*task), roc)
    precision, recall, _ = metrics.precision_recall_curve(*task)
    np.testing.assert_allclose(ranking.pr_curve(*task), (recall[::-1], precision[::-1]))
