"""What users do with jobs: submit, look and cancel."""

import secrets
import shutil
from datetime import UTC, datetime

from gcensor_core.errors import NotFoundError
from gcensor_core.folders import Folders
from gcensor_core.spec import Spec
from gcensor_service.capacity import trial_slots
from gcensor_service.errors import ConflictError
from gcensor_service.jobs.cluster import Cluster
from gcensor_service.jobs.records import JobRecord, Records, now
from gcensor_service.plan import make_plan
from gcensor_service.schemas import OPEN_STATES, Job, Progress, Results, Trials
from gcensor_service.storage import Storage
from gcensor_service.tracking import Tracking


class JobDesk:
    def __init__(
        self,
        folders: Folders,
        records: Records,
        storage: Storage,
        cluster: Cluster,
        tracking: Tracking,
    ) -> None:
        self._folders, self._records, self._storage = folders, records, storage
        self._cluster, self._tracking = cluster, tracking

    def submit(self, spec: Spec, idempotency_key: str | None) -> Job:
        """Queue a job. A spec that cannot run is refused, and no record of it is kept."""
        stated = spec.model_dump(mode="json", exclude_unset=True)
        record = self._records.with_key(idempotency_key)
        if record is None:
            trial_slots(spec.resources, self._cluster.nodes())
            plan, job = make_plan(spec, self._folders, self._storage), secrets.token_hex(6)
            self._storage.write(job, "plan", plan)
            record = self._records.add(
                JobRecord(
                    id=job,
                    name=plan.name,
                    spec=stated,
                    idempotency_key=idempotency_key,
                    trials_total=sum(study.trials for study in plan.studies),
                    seeds_total=len(plan.cells) * len(spec.seeds),
                )
            )
            if record.id != job:  # a twin request was quicker
                shutil.rmtree(self._storage.job(job))
        if record.spec != stated:
            raise ConflictError(
                "Idempotency-Key",
                f"It was used for job {record.id}, with another spec. Use a new key.",
            )
        return self._describe(record)

    def get(self, job: str) -> Job:
        return self._describe(self._record(job))

    def newest_first(self) -> list[Job]:
        return [self._describe(record) for record in reversed(self._records.oldest_first())]

    def cancel(self, job: str) -> Job:
        """A queued job ends at once, and a running one when Ray has stopped it."""
        if not self._records.change(job, ("queued",), state="cancelled", finished_at=now()):
            self._records.change(job, cancel_requested=True)
        record = self._record(job)
        if record.state in ("succeeded", "failed"):
            raise ConflictError("id", f"Job {job} has already {record.state}: nothing is running.")
        return self._describe(record)

    def logs(self, job: str) -> str:
        record = self._record(job)
        if record.state == "running" and record.submitted:
            return self._cluster.logs(job)
        return self._storage.read_log(job)

    def trials(self, job: str) -> Trials:
        return self._trials(self._record(job))

    def results(self, job: str) -> Results:
        record = self._record(job)
        if record.state in OPEN_STATES:
            raise ConflictError("id", f"Job {job} is still {record.state}. Ask when it has ended.")
        if results := self._storage.read(job, "results", Results):
            return results
        reason = record.error or "It was cancelled."
        raise ConflictError("id", f"Job {job} ended without results. {reason}")

    def _record(self, job: str) -> JobRecord:
        if record := self._records.get(job):
            return record
        raise NotFoundError("id", f"There is no job {job!r}. GET /jobs lists them.")

    def _trials(self, record: JobRecord) -> Trials:
        return self._storage.read(record.id, "trials", Trials) or Trials()

    def _describe(self, record: JobRecord) -> Job:
        started, experiment = self._trials(record), record.experiment_id
        done = [
            sum(trial.state not in ("running", "cancelled") for trial in trials)
            for trials in (started.trials, started.seeds)
        ]
        return Job(
            id=record.id,
            name=record.name,
            state=record.state,
            progress=Progress(
                trials_done=done[0],
                trials_total=record.trials_total,
                seeds_done=done[1],
                seeds_total=record.seeds_total,
            ),
            error=record.error,
            mlflow_url=experiment and self._tracking.job_url(experiment, record.id),
            created_at=record.created_at.replace(tzinfo=UTC),
            started_at=_in_utc(record.started_at),
            finished_at=_in_utc(record.finished_at),
            spec=record.spec,
        )


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=UTC)
