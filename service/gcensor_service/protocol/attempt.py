"""How the API starts one attempt at a job, and how the driver answers.

python -m gcensor_service.node.warm -m DRIVER VERSION STORAGE JOB ATTEMPT

These arguments never change, so that any two versions can tell that they differ.
"""

import json
import os
import platform
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version

from pydantic import BaseModel, ConfigDict

from gcensor_core.base.errors import GcensorError
from gcensor_service.storage.storage import Storage, stored_keys

GAVE_UP = "The job gave up: "  # in the log, which reaches the API even when the storage does not


class Attempt(BaseModel):
    model_config = stored_keys(number="attempt") | ConfigDict(frozen=True)

    job: str
    number: int
    origin: str  # the job whose scratch it uses: itself, or the first that it retries
    continues: tuple[str, ...] = ()  # the jobs that it retries, the latest first
    mlflow_uri: str
    autoscaling: bool
    checkpoint_seconds: float

    def require_current(self, storage: Storage) -> None:
        """A driver that Ray has given up for dead must not work beside its successor."""
        if storage.require(self.job, "launch", Attempt).number != self.number:
            sys.exit("A later attempt has taken the job over.")


class DriverProgress(BaseModel, frozen=True):
    """The API copies this into the job's record."""

    trials_done: int = 0
    seeds_done: int = 0
    nodes_done: int = 0
    epochs_done: int = 0
    waiting: str | None = None
    experiment_id: str | None = None  # in MLflow


@cache
def our_version() -> str:
    return version("gcensor")


def require_version(wanted: str) -> None:
    if wanted != our_version():
        raise GcensorError(
            f"The API runs gcensor {wanted}, but the Ray node {platform.node()} has "
            f"{our_version()}. Install the same version on both, restart them, and retry the job."
        )


def drive(run: Callable[[Attempt, Storage], None]) -> None:
    """A driver's `main`. An expected error ends the job; after any other, it is started again."""
    wanted, url, job, number = sys.argv[1:]
    try:
        require_version(wanted)
        storage = Storage(url)
        attempt = storage.require(job, "launch", Attempt).model_copy(update={"number": int(number)})
        attempt.require_current(storage)
        run(attempt, storage)
    except GcensorError as error:
        sys.exit(f"\n{GAVE_UP}{json.dumps(str(error))}")
    # The job succeeds only now. Python would first spend over a second on unloading its modules.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def reason_for_giving_up(log: str) -> str | None:
    for line in reversed(log.split("\n")):
        if line.startswith(GAVE_UP):
            return json.loads(line.removeprefix(GAVE_UP))
    return None
