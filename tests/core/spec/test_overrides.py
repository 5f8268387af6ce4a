import pytest

from gcensor_core import Spec
from gcensor_core.spec.grid import expand


@pytest.mark.parametrize("label", [">50K", "1.5", "a.b.c", ".", "x/y"])
def test_a_dotted_key_may_end_in_any_class(label):
    key = f"train.class_weights.{label}"
    spec = Spec.parse({"dataset": "planted", "train": {"class_weights": {"other": 3}}})
    cells = expand(spec.with_values({f"grid.{key}": [1, 2]}))
    weights = [cell.spec.train.class_weights for cell in cells]
    assert weights == [{"other": 3, label: 1}, {"other": 3, label: 2}]
    [cell] = expand(spec.with_values({f"search.space.{key}": {"uniform": [1, 2]}}))
    assert list(cell.space) == [key]
