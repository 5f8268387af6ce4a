"""One whole deployment for the tests here. Each first starts the parts that it needs."""

import pytest

from deployment import running
from gate import WITH_PLUGIN


@pytest.fixture(scope="package")
def deployment(tmp_path_factory):
    settings = {"GCENSOR_CHECKPOINT_SECONDS": "0", "GCENSOR_AUTOSCALING": "true"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", WITH_PLUGIN)
        with running(tmp_path_factory.mktemp("deployment"), **settings) as started:
            yield started
