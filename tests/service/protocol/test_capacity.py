import pytest

from gcensor_core.base.errors import InputError
from gcensor_core.spec.resources import Resources
from gcensor_service.protocol.capacity import require_capacity, trial_slots

NODES = [{"CPU": 16.0}, {"CPU": 8.0, "GPU": 2.0}, {}]


@pytest.mark.parametrize(
    ("cpus", "gpus", "slots"), [(1, 0, 24), (10, 0, 1), (1, 1, 2), (1, 0.4, 4), (3, 0.25, 2)]
)
def test_trials_are_packed_node_by_node(cpus, gpus, slots):
    assert trial_slots(Resources(cpus=cpus, gpus=gpus), NODES) == slots


@pytest.mark.parametrize(
    ("cpus", "gpus", "field", "most"), [(20, 0, "cpus", 16), (1, 3, "gpus", 2), (12, 1, "cpus", 8)]
)
def test_a_trial_must_fit_on_one_node(cpus, gpus, field, most):
    with pytest.raises(InputError, match=rf"^resources\.{field}: .* at most {most},"):
        require_capacity(Resources(cpus=cpus, gpus=gpus), NODES)


def test_a_trials_workers_may_span_nodes():
    assert trial_slots(Resources(cpus=8, workers=3), NODES) == 1
    with pytest.raises(InputError, match=r"^resources\.workers: .* at most 2,"):
        require_capacity(Resources(gpus=1, workers=3), NODES)
