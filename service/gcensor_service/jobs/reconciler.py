"""Moves each open job one step on: to Ray when it is its turn, and to its end when Ray is done.

Replicas take turns under a lock, and a step that is cut short can be taken again.
"""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gcensor_core.base.errors import GcensorError
from gcensor_service.base.errors import StorageError, StorageRefusedError
from gcensor_service.base.schemas import OPEN_STATES, State
from gcensor_service.base.settings import Settings
from gcensor_service.jobs.cleanup import Cleaner
from gcensor_service.jobs.cluster import Cluster, RayJob
from gcensor_service.protocol.attempt import (
    Attempt,
    DriverProgress,
    our_version,
    reason_for_giving_up,
)
from gcensor_service.storage.database import Database, JobRecord, now
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.tracking import Tracking

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.5
TRIES = 3  # of a driver in a row, without progress
DRIVERS = {
    "train": "gcensor_service.workers.tuning.driver",
    "batch": "gcensor_service.workers.batch.driver",
    "version": "gcensor_service.workers.versions.driver",
}
LOST = "Ray lost the job, most likely because the cluster was restarted."


class Reconciler:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        storage: Storage,
        cluster: Cluster,
        tracking: Tracking,
    ) -> None:
        self._settings, self._database, self._storage = settings, database, storage
        self._cluster = cluster
        self._cleaner = Cleaner(settings, database, storage, tracking)
        self._errors: dict[str, str] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()

        def loop() -> None:
            while not stop.wait(INTERVAL_SECONDS):
                with self._logging_errors("Jobs are waiting"):
                    self.step()

        thread = threading.Thread(target=loop, name="reconciler", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(5)

    def step(self) -> None:
        with self._database.locked("reconciler"):
            records = self._database.oldest_first(*OPEN_STATES)
            queued = [record for record in records if record.state == "queued"]
            running = [record for record in records if record.state == "running"]
            if starting := queued[: max(self._settings.max_running_jobs - len(running), 0)]:
                for record in starting:
                    self._database.change(record.id, ("queued",), state="running", started_at=now())
                running = self._database.oldest_first("running")
            for record in running:
                with self._logging_errors("A job is waiting", record.id):
                    self._advance(record)
            with self._logging_errors("Ended jobs are not yet cleaned up"):
                self._cleaner.step()

    def _advance(self, record: JobRecord) -> None:
        ray_job = self._cluster.job(record.id, record.attempt)
        if record.submitted:
            self._copy_progress(record)
        if ray_job is None and not record.submitted and not self._stop_reason(record):
            self._start(record)
        elif ray_job is None or ray_job.ended:
            self._after_attempt(record, ray_job)
        elif self._stop_reason(record):
            self._cluster.stop(record.id, record.attempt)
        elif not record.submitted:  # the replica that submitted it died before it said so
            self._database.change(record.id, submitted=True)

    def _start(self, record: JobRecord) -> None:
        attempt = Attempt(
            job=record.id,
            number=record.attempt,
            origin=record.origin,
            continues=tuple(self._continued_by(record)),
            mlflow_uri=self._settings.mlflow_url,
            autoscaling=self._settings.autoscaling,
            checkpoint_seconds=self._settings.checkpoint_seconds,
        )
        try:
            self._storage.write(record.id, "launch", attempt)
        except StorageRefusedError as error:  # after any other, the job waits for the next step
            return self._finish(record, "failed", str(error))
        arguments = [our_version(), self._storage.url, record.id, str(record.attempt)]
        self._cluster.submit(record.id, record.attempt, DRIVERS[record.kind], arguments)
        self._database.change(record.id, submitted=True, waiting=None)

    def _continued_by(self, record: JobRecord | None) -> Iterator[str]:
        while record and record.retry_of:
            yield record.retry_of
            record = self._database.get(record.retry_of)

    def _copy_progress(self, record: JobRecord) -> None:
        with suppress(StorageError):  # the driver meets it too, and says so
            progress = self._storage.read(record.id, "tally", DriverProgress) or DriverProgress()
            values = progress.model_dump()
            values["experiment_id"] = progress.experiment_id or record.experiment_id
            if progress.epochs_done > record.epochs_done:
                values["crashes"] = record.crashes = 0
            values["epochs_done"] = max(progress.epochs_done, record.epochs_done)
            if changes := {key: new for key, new in values.items() if new != getattr(record, key)}:
                self._database.change(record.id, **changes)

    def _after_attempt(self, record: JobRecord, ray_job: RayJob | None) -> None:
        log = self._cluster.logs(record.id, record.attempt) if ray_job else ""
        if log:
            with suppress(StorageError):
                self._storage.write_log(record.id, record.attempt, log)
        status = ray_job.status if ray_job else None
        if status == "SUCCEEDED":
            self._finish(record, "succeeded")
        elif reason := self._stop_reason(record):
            self._finish(record, *reason)
        elif status == "STOPPED":  # through Ray itself
            self._finish(record, "cancelled")
        elif error := reason_for_giving_up(log):
            self._finish(record, "failed", error)
        elif record.crashes + 1 < TRIES:
            logger.warning("Starting a job again", extra={"job": record.id})
            attempt, crashes = record.attempt + 1, record.crashes + 1
            self._database.change(record.id, submitted=False, attempt=attempt, crashes=crashes)
        else:
            cause = _cause(ray_job, log) if ray_job else LOST
            cure = f"See GET /jobs/{record.id}/logs, then retry it."
            self._finish(record, "failed", f"Its driver died {TRIES} times. {cause} {cure}")

    def _stop_reason(self, record: JobRecord) -> tuple[State, str | None] | None:
        minutes = record.spec.get("resources", {}).get("job_minutes")
        if record.cancel_requested:
            return "cancelled", None
        if minutes and (now() - (record.started_at or now())).total_seconds() > 60 * minutes:
            cause = f"It ran for longer than resources.job_minutes, which is {minutes:g}."
            return "failed", f"{cause} Retry it to continue from its checkpoints."
        return None

    def _finish(self, record: JobRecord, state: State, error: str | None = None) -> None:
        runs_open = not self._cleaner.close_runs(record, state)
        self._database.change(
            record.id,
            state=state,
            error=error,
            waiting=None,
            finished_at=now(),
            runs_open=runs_open,
        )
        logger.info("A job %s", state, extra={"job": record.id})

    @contextmanager
    def _logging_errors(self, consequence: str, job: str | None = None) -> Iterator[None]:
        """Whatever went wrong is tried again at the next step, and logged once."""
        try:
            yield
        except Exception as error:
            if self._errors.get(job or consequence) != str(error):
                self._errors[job or consequence] = str(error)
                unexpected = not isinstance(error, GcensorError)
                logger.warning(
                    "%s: %s", consequence, error, exc_info=unexpected, extra={"job": job}
                )
            if job is not None:
                self._database.change(job, waiting=f"the service: {error}"[:1000])
        else:
            self._errors.pop(job or consequence, None)


def _cause(ray_job: RayJob, log: str) -> str:
    if "No module named 'gcensor_service'" in log or re.search(
        r"sh: .*(not found|No such file)", log
    ):
        return "Ray's nodes lack gcensor. Install it there, and check GCENSOR_WORKER_PYTHON."
    return ray_job.message.partition("\n")[0].partition(", last available")[0].rstrip(".") + "."
