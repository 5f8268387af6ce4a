"""Why a trial's process died."""

import os
from pathlib import Path
from typing import NoReturn

from gcensor_core.spec.resources import Failure
from gcensor_core.training.limits import LESS_MEMORY
from gcensor_service.storage.storage import storage_at
from gcensor_service.workers.tuning.messages import Assignment, Report

EVICTED = Failure(
    kind="out_of_memory",
    message=f"Ray ended it because its node ran out of memory. {LESS_MEMORY}.",
)
UNKNOWN = Failure(message="Its process died, and left no cause. See the job's logs.")


def abort(assignment: Assignment, failure: Failure) -> NoReturn:
    """End this trial's process from any thread, and leave the cause for the driver."""
    try:
        storage_at(assignment.context.storage).put(assignment.failure_key, "failure", failure)
    finally:
        os._exit(1)


def last_report(assignment: Assignment, last: Report, error_file: str | None = None) -> Report:
    """For a fit whose process died. The error is transient unless the fit called `abort`."""
    storage = storage_at(assignment.context.storage)
    if failure := storage.get(assignment.failure_key, "failure", Failure):
        return last.failed(failure)
    logged = Path(error_file).read_text(errors="replace") if error_file else ""
    return last.failed(EVICTED if EVICTED.message in logged else UNKNOWN, transient=True)
