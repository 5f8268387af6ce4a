"""What an ended job leaves behind: open runs in MLflow, and its scratch in the storage."""

import time
from datetime import timedelta

from gcensor_core.base.errors import GcensorError
from gcensor_service.base.errors import UnavailableError
from gcensor_service.base.schemas import State
from gcensor_service.base.settings import Settings
from gcensor_service.storage.database import Database, JobRecord, now
from gcensor_service.storage.storage import Storage, scratch_key
from gcensor_service.tracking.tracking import Status, Tracking

INTERVAL_SECONDS = 5
RUN_STATUS: dict[State, Status] = {"failed": "FAILED", "cancelled": "KILLED"}


class Cleaner:
    """A job ends even while MLflow or the storage is down, and its record says what is left."""

    def __init__(
        self, settings: Settings, database: Database, storage: Storage, tracking: Tracking
    ) -> None:
        self._database, self._storage, self._tracking = database, storage, tracking
        self._keep = timedelta(days=settings.keep_checkpoints_days)
        self._looked = -float("inf")

    def close_runs(self, record: JobRecord, state: State) -> bool:
        """Whether that is done. The driver of a job that succeeds closes them itself."""
        if record.kind == "batch" or state == "succeeded":
            return True
        try:
            if experiment := record.experiment_id or self._tracking.find_experiment(record.name):
                self._tracking.close_job(experiment, record.id, RUN_STATUS[state])
        except GcensorError as error:  # a refusal, as for a deleted experiment, would come again
            return not isinstance(error, UnavailableError)
        return True

    def step(self) -> None:
        if time.monotonic() - self._looked < INTERVAL_SECONDS:
            return
        self._looked = time.monotonic()
        self._storage.store.delete_unfinished("datasets")  # of an upload that was killed
        with self._database.locked("retries"):
            for record in self._database.with_stale_scratch(now() - self._keep):
                self._storage.store.delete(scratch_key(record.origin))
                self._database.change(record.id, (record.state,), owns_scratch=False)
        for record in self._database.with_open_runs():
            if not self.close_runs(record, record.state):
                break
            self._database.change(record.id, (record.state,), runs_open=False)
