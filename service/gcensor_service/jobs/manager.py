"""What users do with jobs: submit, look, cancel and retry."""

import json
import logging
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from gcensor_core.base.errors import InputError, NotFoundError
from gcensor_core.data.graph import Graph
from gcensor_core.spec.resources import Resources
from gcensor_core.spec.spec import Spec
from gcensor_service.base.errors import (
    ConflictError,
    QueueFullError,
    UnavailableError,
    without_passwords,
)
from gcensor_service.base.paging import Window
from gcensor_service.base.schemas import (
    OPEN_STATES,
    BatchRequest,
    ComparedResults,
    Job,
    Jobs,
    Params,
    Progress,
    Results,
    Trial,
    Trials,
    VersionRequest,
)
from gcensor_service.base.settings import Settings
from gcensor_service.comparison.compare import compare
from gcensor_service.comparison.entries import Outline
from gcensor_service.jobs.cluster import Cluster
from gcensor_service.jobs.datasets import DatasetManager
from gcensor_service.jobs.parents import parent_bundle
from gcensor_service.jobs.versions import as_compared
from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.protocol.capacity import require_capacity, trial_slots
from gcensor_service.protocol.plan import Plan, make_plan
from gcensor_service.protocol.version_plan import VersionPlan
from gcensor_service.storage.database import LONGEST_NAME, Database, JobRecord, now
from gcensor_service.storage.storage import Storage, output_key
from gcensor_service.tracking.registry import (
    CHAMPION,
    Registry,
    Version,
    file_stem,
    require_card,
    served,
)
from gcensor_service.tracking.tracking import Tracking

logger = logging.getLogger(__name__)

TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")  # Ray colours its workers' lines
SENT_AS = "sent_as"  # in a stored request, the model's name before it was resolved to a version


class JobManager:
    def __init__(
        self,
        datasets: DatasetManager,
        registry: Registry,
        settings: Settings,
        database: Database,
        storage: Storage,
        cluster: Cluster,
        tracking: Tracking,
    ) -> None:
        self._datasets, self._database, self._storage = datasets, database, storage
        self._settings, self._cluster, self._tracking = settings, cluster, tracking
        self._registry = registry

    def submit(self, spec: Spec, idempotency_key: str | None) -> Job:
        """Queue a job. A spec that cannot run is refused, and no record of it is kept."""
        mlflow_is_up = cache(self._tracking.is_up)

        def prepare(job: str) -> JobRecord:
            if not self._settings.autoscaling:
                require_capacity(spec.resources, self._cluster.nodes())
            most = self._settings.max_fits, self._settings.max_parameters
            plan = make_plan(spec, self._datasets.open, self._storage, *most)
            self._require_usable_name(plan.name, mlflow_is_up)
            self._store_plan(job, plan)
            return JobRecord(
                name=plan.name,
                metric=plan.metric,
                datasets=plan.fingerprints,
                trials_total=plan.trials,
                seeds_total=plan.final_fits,
            )

        return self._warned(self._queue(_stated(spec), idempotency_key, prepare), mlflow_is_up)

    def submit_version(
        self, sent_as: str, request: VersionRequest, plan: VersionPlan, idempotency_key: str | None
    ) -> Job:
        """Queue a job that makes a new version. Until it ends, its parent cannot be deleted."""
        mlflow_is_up = cache(self._tracking.is_up)

        def prepare(job: str) -> JobRecord:
            self._require_usable_name(plan.name, mlflow_is_up)
            self._storage.write(job, "order", plan)
            return JobRecord(
                kind="version", name=plan.name, metric=plan.card.metric, datasets=plan.fingerprints
            )

        stated: Params = {"model": plan.parent, SENT_AS: sent_as}
        stated |= request.model_dump(mode="json", exclude_none=True)
        return self._warned(self._queue(stated, idempotency_key, prepare), mlflow_is_up)

    def submit_batch(
        self, sent_as: str, model: Version, request: BatchRequest, idempotency_key: str | None
    ) -> Job:
        """Queue a job that scores every node with this version, wherever its aliases move."""
        card = model.card

        def prepare(job: str) -> JobRecord:
            if (
                request.gpu
                and not self._settings.autoscaling
                and not trial_slots(Resources(gpus=1), self._cluster.nodes())
            ):
                raise InputError("gpu", "No node of the cluster has one. Leave it out, or add one.")
            nodes = Graph.load(self._storage.dataset(card.fingerprint)).num_nodes
            plan = BatchPlan(
                request=request,
                nodes=nodes,
                **card.model_dump(include={"job", "trial", "fingerprint"}),
            )
            self._storage.write(job, "order", plan)
            pinned = {card.dataset: card.fingerprint}
            name = model.name[:LONGEST_NAME]
            return JobRecord(kind="batch", name=name, datasets=pinned, nodes_total=nodes)

        stated = {"model": str(model), SENT_AS: sent_as} | request.model_dump()
        return self._queue(stated, idempotency_key, prepare)

    def retry(self, job: str, idempotency_key: str | None) -> Job:
        """Queue a job that takes over this one's finished fits and checkpoints."""
        mlflow_is_up = cache(self._tracking.is_up)

        def prepare(new: str) -> JobRecord:
            if earlier.state not in ("failed", "cancelled"):
                cure = "Only a failed or cancelled job can be retried."
                raise ConflictError("id", f"Job {job} is {earlier.state}. {cure}")
            if earlier.deleting:
                raise ConflictError("id", f"Job {job} is being deleted. Submit its spec anew.")
            if later := self._database.retry_of(job):
                raise ConflictError("id", f"Job {later.id} already continues it. Follow that one.")
            if earlier.kind == "batch":
                self._storage.write(new, "order", self._storage.require(job, "order", BatchPlan))
            elif earlier.kind == "version":
                self._require_usable_name(earlier.name, mlflow_is_up)
                self._storage.write(new, "order", self._storage.require(job, "order", VersionPlan))
            else:
                self._require_usable_name(earlier.name, mlflow_is_up)
                self._store_plan(new, self._storage.require(job, "plan", Plan))
            same = ("kind", "name", "datasets", "origin", "trials_total", "seeds_total")
            values = {name: getattr(earlier, name) for name in (*same, "nodes_total", "metric")}
            return JobRecord(retry_of=job, **values)

        with self._database.locked("retries"):
            earlier = self._record(job)
            queued = self._queue(earlier.spec, idempotency_key, prepare, job)
        return self._warned(queued, mlflow_is_up)

    def get(self, job: str) -> Job:
        return self._describe(self._record(job))

    def experiment(self, job: str) -> str | None:
        """Its id in MLflow, which outlasts a change of its name."""
        return self._record(job).experiment_id

    def newest_first(self, page: Window) -> Jobs:
        jobs = self._describe_all(self._database.newest_first(page))
        return Jobs(
            jobs=jobs, next_offset=page.next_offset(self._database.count_by_state().total())
        )

    def cancel(self, job: str) -> Job:
        """A queued job ends at once, and a running one when Ray has stopped it."""
        self._record(job)  # an id that Postgres cannot hold must not reach an update
        if not self._database.change(job, ("queued",), state="cancelled", finished_at=now()):
            self._database.change(job, cancel_requested=True)
        record = self._record(job)
        if record.state in ("succeeded", "failed"):
            raise ConflictError("id", f"Job {job} has already {record.state}: nothing is running.")
        return self._describe(record)

    def logs(self, job: str) -> str:
        record = self._record(job)
        live = record.state == "running" and record.submitted
        current = self._cluster.logs(job, record.attempt) if live else ""
        return TERMINAL_CODES.sub("", self._storage.read_log(job) + current)

    def trials(self, job: str) -> Trials:
        record = self._record(job)
        found = self._storage.read(job, "trials", Trials) or Trials()
        found = found.model_copy(update={"metric": record.metric or found.metric})
        if record.state in OPEN_STATES:
            return found

        def ended(trials: list[Trial]) -> list[Trial]:
            """One that was still running ended in the same way as its job."""
            end = {
                "state": "cancelled" if record.state == "cancelled" else "failed",
                "testing": False,
            }
            return [t.model_copy(update=end) if t.state == "running" else t for t in trials]

        return Trials(metric=found.metric, trials=ended(found.trials), seeds=ended(found.seeds))

    def results(self, job: str, metric: str | None, baseline: str | None) -> ComparedResults:
        record = self._ended(job, batch=False, otherwise="is a batch job. Its file is at /output")
        if results := self._storage.read(job, "results", Results):
            results = results.model_copy(update={"metric": record.metric or results.metric})
            if record.kind == "version":
                plan = self._storage.require(job, "order", VersionPlan)
                return as_compared(plan, results, metric, baseline)
            return compare(self._storage.require(job, "plan", Outline), results, metric, baseline)
        reason = record.error or "It was cancelled."
        raise ConflictError("id", f"Job {job} ended without results. {reason}")

    def output(self, job: str) -> tuple[Iterator[bytes], str]:
        """A batch job's file, and a name for it."""
        hint = "made models. Score with one by POST /models/<name>/batch"
        record = self._ended(job, batch=True, otherwise=hint)
        if record.state != "succeeded":
            reason = record.error or "It was cancelled."
            raise ConflictError("id", f"Job {job} ended without output. {reason}")
        model, format = file_stem(record.spec["model"]), record.spec["format"]
        key, name = output_key(job, format), f"{model}-scores.{format}"
        if not self._storage.store.exists(key):
            raise NotFoundError("id", f"The file of job {job} is gone. Score the nodes again.")
        return self._storage.store.chunks(key), name

    def _store_plan(self, job: str, plan: Plan) -> None:
        self._storage.write(job, "plan", plan)
        self._storage.write(job, "trials", Trials(metric=plan.metric))

    def _require_usable_name(self, name: str, mlflow_is_up: Callable[[], bool]) -> None:
        """While MLflow is down jobs are accepted, and their driver checks the name later."""
        with suppress(UnavailableError):
            if mlflow_is_up():
                self._tracking.find_experiment(name)

    def _warned(self, job: Job, mlflow_is_up: Callable[[], bool]) -> Job:
        """With a warning if the job's model will take the place of one that is being served."""
        with suppress(NotFoundError, UnavailableError):
            if job.kind != "batch" and job.state in OPEN_STATES and mlflow_is_up():
                current = served(self._registry.versions_of(job.name))
                if CHAMPION not in current.aliases:
                    warning = (
                        f"{job.name} has no champion, so once this job succeeds the name will "
                        f"serve its new version in place of {current}. To prevent that, run "
                        f"`gcensor promote {current}`."
                    )
                    return job.model_copy(update={"warnings": [warning]})
        return job

    def _queue(
        self,
        stated: Params,
        key: str | None,
        prepare: Callable[[str], JobRecord],
        retry_of: str | None = None,
    ) -> Job:
        record = self._existing_or_check_queue(key)
        if record is None:
            job = secrets.token_hex(6)
            record = prepare(job)
            record.id, record.spec, record.idempotency_key = job, stated, key
            record.origin = record.origin or job
            try:
                record = self._admit(record)
            except (ConflictError, QueueFullError):
                self._storage.delete_job(job)
                raise
            if record.id == job:
                logger.info("A job is queued", extra={"job": job})
            else:  # a request with the same key was quicker
                self._storage.delete_job(job)
        if record.retry_of != retry_of or not _same_request(record.spec, stated):
            raise ConflictError(
                "Idempotency-Key",
                f"It was used for job {record.id}, with another spec. Use a new key.",
            )
        return self._describe(record)

    def _admit(self, record: JobRecord) -> JobRecord:
        bundle = parent_bundle(record, self._storage)
        ask_mlflow = bundle is not None and self._tracking.is_up()
        # Under the lock no deletion begins, and no other job takes the last place.
        with self._database.locked("datasets"):
            # The mark first, as a deletion removes the bundle before the marked version.
            with suppress(NotFoundError, UnavailableError):
                if ask_mlflow:
                    require_card(self._registry.resolve(record.spec["model"]))
            if bundle is not None and not self._storage.has_bundle(*bundle):
                cure = "Submit a new job for another version."
                raise ConflictError("model", f"{record.spec['model']} was deleted. {cure}")
            for name, fingerprint in record.datasets.items():
                if not self._storage.has_dataset(fingerprint):
                    cure = "Upload it, and submit anew."
                    raise ConflictError("dataset", f"{name} was deleted. {cure}")
            return self._existing_or_check_queue(record.idempotency_key) or self._database.add(
                record
            )

    def _existing_or_check_queue(self, key: str | None) -> JobRecord | None:
        """The job that has this idempotency key. Without one, raise if the queue is full."""
        queued = self._database.count_by_state()["queued"]  # first, as it may count that very job
        existing = self._database.with_key(key)
        if existing is None and queued >= self._settings.max_queued_jobs:
            raise QueueFullError(
                f"The queue is full, with {queued} jobs. Submit it later, cancel one, or raise "
                "GCENSOR_MAX_QUEUED_JOBS."
            )
        return existing

    def _ended(self, job: str, batch: bool, otherwise: str) -> JobRecord:
        record = self._record(job)
        if (record.kind == "batch") != batch:
            raise ConflictError("id", f"Job {job} {otherwise}.")
        if record.state in OPEN_STATES:
            raise ConflictError("id", f"Job {job} is still {record.state}. Ask when it has ended.")
        return record

    def _record(self, job: str) -> JobRecord:
        if record := self._database.get(job):
            return record
        raise NotFoundError("id", f"There is no job {job!r}. GET /jobs lists them.")

    def _describe(self, record: JobRecord) -> Job:
        return self._describe_all([record])[0]

    def _describe_all(self, records: list[JobRecord]) -> list[Job]:
        stopped = [record.id for record in records if record.state in ("failed", "cancelled")]
        later = self._database.continuations(stopped) if stopped else {}
        return [self._as_job(record, later.get(record.id)) for record in records]

    def _as_job(self, record: JobRecord, continued_by: str | None) -> Job:
        experiment, turn = record.experiment_id, self._settings.max_running_jobs
        waiting = record.waiting and without_passwords(record.waiting)
        return Job(
            id=record.id,
            kind=record.kind,
            name=record.name,
            datasets=list(record.datasets),
            state=record.state,
            progress=Progress(**{name: getattr(record, name) for name in Progress.model_fields}),
            waiting=f"its turn: {turn} run at once" if record.state == "queued" else waiting,
            attempt=record.attempt,
            retry_of=record.retry_of,
            continued_by=continued_by,
            metric=record.metric,
            deleting=record.deleting,
            error=record.error and without_passwords(record.error),
            mlflow_url=experiment and self._tracking.job_url(experiment, record.id),
            created_at=record.created_at.replace(tzinfo=UTC),
            started_at=_in_utc(record.started_at),
            finished_at=_in_utc(record.finished_at),
            spec=_without(record.spec, SENT_AS),
        )


def _stated(spec: Spec) -> Params:
    """Some values go unchecked, such as the search of a method that the grid lacks."""
    try:
        stated = spec.model_dump(mode="json", exclude_unset=True)
        json.dumps(stated, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:  # it would break every list of jobs
        cure = "Use finite numbers and valid Unicode."
        raise InputError("body", f"It holds a value that JSON cannot. {cure}") from None
    return stated


def _same_request(first: Params, again: Params) -> bool:
    """Its model is the same if it was sent under the same name, or is the same version."""
    return first == again or (
        SENT_AS in again
        and any(_without(first, key) == _without(again, key) for key in ("model", SENT_AS))
    )


def _without(request: Params, key: str) -> Params:
    return {name: value for name, value in request.items() if name != key}


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=UTC)
