"""Time for large files to pass through MLflow."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow.environment_variables import MLFLOW_HTTP_REQUEST_TIMEOUT as TIMEOUT

SLOWEST_BYTES_PER_SECOND = 2**20


@contextmanager
def time_to_upload(*folders: Path) -> Iterator[None]:
    """Lengthen the timeout of MLflow's client by what the largest of these files may take.

    The server takes a whole file first, and says nothing while it passes it on to a bucket. The
    client has one timeout for every request of the process, and would take that for a hang.
    """
    sizes = [file.stat().st_size for folder in folders for file in folder.rglob("*")]
    before = os.environ.get(TIMEOUT.name)
    TIMEOUT.set(TIMEOUT.get() + math.ceil(max(sizes, default=0) / SLOWEST_BYTES_PER_SECOND))
    try:
        yield
    finally:
        if before is None:
            TIMEOUT.unset()
        else:
            TIMEOUT.set(before)
