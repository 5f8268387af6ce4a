"""Moves each open job one step on: to Ray when it is its turn, and to its end when Ray is done."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gcensor_core.errors import FormatError, GcensorError
from gcensor_service.errors import UnavailableError
from gcensor_service.jobs.cluster import Cluster, RayJob
from gcensor_service.jobs.records import JobRecord, Records, now
from gcensor_service.plan import Plan
from gcensor_service.schemas import State, Trial, Trials
from gcensor_service.storage import Failure, Storage
from gcensor_service.tracking import Status, Tracking

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.5
RUN_STATUS: dict[State, Status] = {
    "succeeded": "FINISHED",
    "failed": "FAILED",
    "cancelled": "KILLED",
}
LOST = "Ray lost the job, most likely because the cluster was restarted. Submit it again."


class Reconciler:
    def __init__(
        self, records: Records, storage: Storage, cluster: Cluster, tracking: Tracking, limit: int
    ) -> None:
        self._records, self._storage, self._limit = records, storage, limit
        self._cluster, self._tracking = cluster, tracking
        self._last_trouble = ""

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()

        def loop() -> None:
            while not stop.wait(INTERVAL_SECONDS):
                with self._surviving():
                    self.step()

        thread = threading.Thread(target=loop, name="reconciler", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(5)

    def step(self) -> None:
        free = self._limit - len(self._records.oldest_first("running"))
        for record in self._records.oldest_first("queued")[: max(free, 0)]:
            self._records.change(record.id, ("queued",), state="running", started_at=now())
        for record in self._records.oldest_first("running"):
            with self._surviving():
                self._advance(record)

    def _advance(self, record: JobRecord) -> None:
        ray_job = self._cluster.job(record.id)
        if ray_job is None:
            if record.cancel_requested:
                self._finish(record, "cancelled")
            elif record.submitted:
                self._finish(record, "failed", LOST)
            else:
                self._start(record)
        elif ray_job.ended:
            self._storage.write_log(record.id, self._cluster.logs(record.id))
            self._finish(record, *self._outcome(record, ray_job))
        elif record.cancel_requested:
            self._cluster.stop(record.id)

    def _start(self, record: JobRecord) -> None:
        if record.kind == "batch":
            return self._submit(record, "gcensor_service.batch.driver")
        try:
            if record.experiment_id is None or record.run_id is None:
                record.experiment_id = self._tracking.experiment(record.name)
                record.run_id = self._start_run(record.experiment_id, record.id)
                self._records.change(
                    record.id, experiment_id=record.experiment_id, run_id=record.run_id
                )
        except UnavailableError:
            raise
        except Exception as error:  # a refusal would only repeat, and the job would hang
            self._finish(record, "failed", str(error))
            return
        run = self._tracking.uri, record.experiment_id, record.run_id
        self._submit(record, "gcensor_service.tuning.driver", *run)

    def _submit(self, record: JobRecord, driver: str, *arguments: str) -> None:
        self._cluster.submit(record.id, driver, [record.id, str(self._storage.root), *arguments])
        self._records.change(record.id, submitted=True)

    def _start_run(self, experiment: str, job: str) -> str:
        plan = self._storage.read(job, "plan", Plan)
        if plan is None:
            raise FormatError(f"The job's plan is gone from {self._storage.root}. Submit it again.")
        tags = {"gcensor.kind": "job"}
        return self._tracking.start_run(
            experiment, job, f"job {job}", plan.spec, plan.fingerprints, tags
        )

    def _outcome(self, record: JobRecord, ray_job: RayJob) -> tuple[State, str | None]:
        if ray_job.status == "SUCCEEDED":
            return "succeeded", None
        if ray_job.status == "STOPPED" or record.cancel_requested:
            return "cancelled", None
        if failure := self._storage.read(record.id, "failure", Failure):
            return "failed", failure.message
        reason = ray_job.message.partition("\n")[0].partition(", last available logs")[0]
        return "failed", f"{reason.rstrip('.')}. See GET /jobs/{record.id}/logs."

    def _finish(self, record: JobRecord, state: State, error: str | None = None) -> None:
        if record.experiment_id is not None:
            self._tracking.close_job(record.experiment_id, record.id, RUN_STATUS[state])
        if started := self._storage.read(record.id, "trials", Trials):
            ended = Trials(trials=_ended(started.trials, state), seeds=_ended(started.seeds, state))
            self._storage.write(record.id, "trials", ended)
        shutil.rmtree(self._storage.scratch(record.id), ignore_errors=True)
        self._records.change(record.id, state=state, error=error, finished_at=now())

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """Whatever went wrong is tried again at the next step, and logged once."""
        try:
            yield
        except Exception as error:
            if str(error) != self._last_trouble:
                self._last_trouble = str(error)
                expected = isinstance(error, GcensorError)
                logger.warning("Jobs are waiting: %s", error, exc_info=not expected)


def _ended(trials: list[Trial], state: State) -> list[Trial]:
    """A trial that was still running shares the fate of its job."""
    fate = {"state": "cancelled" if state == "cancelled" else "failed"}
    return [t.model_copy(update=fate) if t.state == "running" else t for t in trials]
