"""One whole deployment for the tests here. They leave stopped what they stop.

So a test starts what it needs, and their order spares most restarts.
"""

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
