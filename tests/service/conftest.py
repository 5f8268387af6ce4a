"""One real stack, and one finished job on it, for the tests that can share them."""

import pytest

import live
from gate import GATED

STUDY = {
    "name": "study",
    "dataset": "planted",
    "encoder": {"layers": 1, "hidden": 16},
    "train": {"epochs": 8, "patience": None, "batch_size": 200},
    "grid": {"method.name": ["gcensor", "supervised", "mlp"]},
    "search": {
        "trials": 5,
        "metric": "accuracy",
        "min_epochs": 2,
        "like_accuracy": None,
        "space": {
            "train.lr": {"loguniform": [0.00001, 0.1]},
            "encoder.hidden": {"choice": [8, 16]},
        },
        "space_by_method": {"gcensor": {"method.scorer_width": {"randint": [4, 8]}}},
    },
    "seeds": [7, 3],
}


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with live.running(tmp_path_factory.mktemp("stack") / "home", **GATED) as started:
        yield started
        family = started.family()
        assert started.stop() == 0, "Ctrl-C is a clean end"
        assert len(family) > 8 and live.alive(family) == [], "and leaves no process"


@pytest.fixture(scope="session")
def study(stack):
    """The finished job, with its `cells`, `trials` and `seeds`."""
    job = stack.submit(STUDY)
    found = stack.ended(job)
    return found | stack.get(f"/jobs/{job}/results") | stack.get(f"/jobs/{job}/trials")
