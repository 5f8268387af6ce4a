import gc
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from gcensor_service.node.telemetry import disable_telemetry

disable_telemetry()  # before any test imports Ray or MLflow
torch.set_num_threads(1)
# Most of the tests' time goes into the imports of the processes that they start.
_paths = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.pop("COLUMNS", None)  # pytest's workers get 80, at which the commands wrap their tables
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112  # or other tests would starve the trials
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


# The longest first, so that the workers end together. The second keeps to one core while the
# stack starts. All other files follow.
GROUPS = ["stack", "test_contract", "cluster", "test_restart", "test_wheel", "shelf", "test_node"]


def _group(item):
    """Tests that share servers go to one worker together, as do those of one file."""
    shared = [name for name in ("stack", "shelf") if name in item.fixturenames]
    return "cluster" if item.path.parent.name == "cluster" else [*shared, item.path.stem][0]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    items.sort(key=lambda item: [*GROUPS, _group(item)].index(_group(item)))


def pytest_collection_finish():
    """Otherwise each full garbage collection would visit all that was imported."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    monkeypatch.setenv("GCENSOR_HOME", str(tmp_path / "home"))
    torch.manual_seed(0)
