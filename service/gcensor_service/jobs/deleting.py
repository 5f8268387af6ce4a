"""Deleting model versions, jobs and datasets with their files, unless something still needs them.

Each deletion first checks and marks under a lock, so that nothing new comes to depend on what is
going. It then removes files, and last the record by which they are found. So one that is cut
short can be repeated.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from mlflow.entities import Experiment, Run

from gcensor_core.base.errors import NotFoundError
from gcensor_core.sources.catalog import BUILT_IN
from gcensor_service.base.errors import ConflictError, UnavailableError
from gcensor_service.base.schemas import OPEN_STATES, Results
from gcensor_service.jobs.cluster import Cluster
from gcensor_service.jobs.datasets import DatasetManager
from gcensor_service.jobs.parents import parent_bundle
from gcensor_service.serving.resolver import FRESH_SECONDS
from gcensor_service.storage.database import Database, JobRecord
from gcensor_service.storage.storage import Storage, scratch_key
from gcensor_service.tracking.inventory import Entry, Inventory, fingerprints
from gcensor_service.tracking.registry import Registry
from gcensor_service.tracking.tracking import JOB_TAG

MOST_NAMED = 10  # in one message


class Deleter:
    def __init__(
        self,
        datasets: DatasetManager,
        database: Database,
        storage: Storage,
        cluster: Cluster,
        registry: Registry,
        inventory: Inventory,
        after_deletion: Callable[[], None],
    ) -> None:
        self._datasets, self._database, self._storage = datasets, database, storage
        self._cluster, self._registry, self._mlflow = cluster, registry, inventory
        self._after_deletion = after_deletion

    @contextmanager
    def _deleting(self) -> Iterator[None]:
        with self._database.locked("deleting"):
            try:
                yield
            finally:  # one that is cut short has removed files too
                self._after_deletion()

    def delete_model(self, model: str) -> None:
        """Every version of `name`, or the one that `name/version` is; or else none of them."""
        with self._deleting():
            name, numbers = self._registry.named(model)
            with self._database.locked("aliases"), self._database.locked("datasets"):
                jobs, everything = self._open_jobs(), self._mlflow.versions()
                going = [v for v in everything if v.name == name and v.number in numbers]
                staying = [version for version in everything if version not in going]
                self._require_unneeded(model, going, staying, jobs)
                for version in going:
                    self._mlflow.mark_deleting(version)
            # Until then any replica may answer by what MLflow told it before the mark.
            time.sleep(FRESH_SECONDS)
            self._delete_files(going, staying)
            self._unregister(name, going)
            with suppress(NotFoundError):  # so that this replica remembers what is left
                self._registry.versions_of(name)

    def _require_unneeded(
        self, model: str, going: list[Entry], staying: list[Entry], jobs: list[JobRecord]
    ) -> None:
        for name in {version.name for version in going}:
            numbers = {version.number for version in going}
            if aliases := sorted(a for a, n in self._mlflow.aliases(name).items() if n in numbers):
                raise ConflictError(
                    "model",
                    f"{model} has the alias {_some(aliases)}. First move the alias to another "
                    f"version, or remove it with `gcensor demote {name} --alias {aliases[0]}` or "
                    f"DELETE /models/{name}/aliases/{aliases[0]}.",
                )
        # A name alone also stands for the versions that open jobs are about to register.
        needing = [job.id for job in jobs if job.name == model or self._uses(job, going)]
        if needing:
            cure = "Wait until that has ended, or cancel it."
            raise ConflictError("model", f"{model} is needed by job {_some(needing)}. {cure}")
        foreign = [v for v in staying if not v.ours and any(map(v.shares_files_with, going))]
        if foreign:
            cause = f"{_some(foreign)} was registered in MLflow with the files of {model}."
            raise ConflictError("model", f"{cause} Delete it there first.")

    def _uses(self, job: JobRecord, versions: list[Entry]) -> bool:
        """Whether it works with one of them, or has registered it and not yet ended."""
        bundle = parent_bundle(job, self._storage)
        same_work = {record.id for record in self._database.with_origin(job.origin)}
        return any(
            job.spec.get("model") == str(version)
            or version.job in same_work
            or bundle == (version.job, version.fit)
            for version in versions
        )

    def _delete_files(self, going: list[Entry], staying: list[Entry]) -> None:
        bundles = {(version.job, version.fit) for version in staying}
        for version in going:
            job = self._database.get(version.job or "")
            if job is not None:
                self._strike_from_results(job, version)
            if version.job and version.fit and (version.job, version.fit) not in bundles:
                self._storage.delete_bundle(version.job, version.fit)
            if not any(map(version.shares_files_with, staying)):
                if folder := self._mlflow.logged_model(version):
                    self._mlflow.delete_logged_model(folder)
                if job is None:
                    self._delete_run_of(version)
        self._release(fingerprints(going), going)

    def _strike_from_results(self, job: JobRecord, version: Entry) -> None:
        """Or they would name whichever model gets that number next."""
        if (results := self._storage.read(job.id, "results", Results)) is None:
            return
        struck = {"model": None, "deleted_model": str(version)}
        cells = [
            cell.model_copy(update=struck) if cell.model == str(version) else cell
            for cell in results.cells
        ]
        if cells != results.cells:
            self._storage.write(job.id, "results", results.model_copy(update={"cells": cells}))

    def _delete_run_of(self, version: Entry) -> None:
        run = self._mlflow.run(version.run)
        if run and (experiment := self._mlflow.experiment(run.info.experiment_id)):
            self._delete_if_left_behind(experiment, run)

    def _delete_if_left_behind(self, experiment: Experiment, run: Run) -> None:
        """A deleted job leaves its versions' runs. A job never known is another deployment's."""
        if self._database.was_deleted(run.data.tags.get(JOB_TAG, "")):
            self._mlflow.delete_run(experiment, run)
            self._delete_if_unused(experiment)

    def _unregister(self, name: str, going: list[Entry]) -> None:
        with self._database.locked("datasets"):
            jobs = [job for job in self._open_jobs() if job.name == name]
            if not jobs and all(v in going for v in self._mlflow.versions() if v.name == name):
                return self._mlflow.delete_model(name)
        for version in going:
            self._mlflow.delete_version(version)

    def delete_job(self, id: str) -> None:
        """Its model versions stay, each with its bundle and its run."""
        with self._deleting():
            self._require_ended(id)
            versions = self._mlflow.versions()  # first, so that nothing is marked while it is down
            with self._database.locked("retries"):
                job, later = self._require_ended(id), self._database.retry_of(id)
                self._database.change(id, (job.state,), deleting=True)
            self._delete_runs(job, versions, later)
            with suppress(UnavailableError):  # Ray keeps its records in memory
                for attempt in range(1, job.attempt + 1) if job.started_at else ():
                    self._cluster.delete(id, attempt)
            self._delete_bundles_of(id, versions)
            self._delete_job_files(job, continued=later is not None)
            self._release(set(job.datasets.values()), job=id)
            self._database.delete_job(job)

    def _require_ended(self, id: str) -> JobRecord:
        if (job := self._database.get(id)) is None:
            raise NotFoundError("id", f"There is no job {id!r}. GET /jobs lists them.")
        for other in self._database.with_origin(job.origin):
            if other.state in OPEN_STATES:
                who = f"Job {id}" if other.id == id else f"Job {other.id}, which continues it,"
                cure = f"Wait until it has ended, or stop it with `gcensor cancel {other.id}`."
                raise ConflictError("id", f"{who} is still {other.state}. {cure}")
        return job

    def _delete_runs(self, job: JobRecord, versions: list[Entry], later: JobRecord | None) -> None:
        if (experiment := self._experiment_of(job)) is None:
            return
        needed = {version.run for version in versions}
        for run in self._mlflow.runs(experiment, job.id):
            if run.info.run_id not in needed:
                self._mlflow.delete_run(experiment, run)
            elif later is not None:  # so that a retry finds it, and registers no second version
                self._mlflow.move_run(run, later.id)
        self._delete_if_unused(experiment, job.id)

    def _delete_bundles_of(self, job: str, versions: list[Entry]) -> None:
        """A retry moves a version to its own bundle, but an open job may still name the first."""
        with self._database.locked("datasets"):
            ordered = {parent_bundle(record, self._storage) for record in self._open_jobs()}
            for fit in self._storage.bundles_of(job):
                if (job, fit) not in ordered and not _has_version(job, fit, versions):
                    self._storage.delete_bundle(job, fit)

    def _delete_job_files(self, job: JobRecord, continued: bool) -> None:
        """A job and its retries share the first one's scratch, which goes with the last of them."""
        if continued:
            return self._storage.delete_job(job.id, keep_scratch=True)
        self._storage.store.delete(scratch_key(job.origin))
        self._storage.delete_job(job.id)
        if self._database.get(job.origin) is None:
            self._storage.delete_job(job.origin)

    def _experiment_of(self, job: JobRecord) -> Experiment | None:
        if job.kind == "batch":
            return None
        return self._mlflow.experiment(job.experiment_id, job.name)

    def _delete_if_unused(self, experiment: Experiment, going: str | None = None) -> None:
        with self._database.locked("datasets"):  # no job is accepted meanwhile
            if not any(
                job.name == experiment.name or job.experiment_id == experiment.experiment_id
                for job in self._database.jobs()
                if job.id != going and job.kind != "batch"
            ):
                self._mlflow.delete_if_empty(experiment)

    def delete_dataset(self, dataset: str) -> None:
        """Every version of `name`, or the one that `name/version` is; or else none of them."""
        with self._deleting():
            try:
                self._forget_dataset(dataset)
            except NotFoundError:
                if not self._database.deleted_datasets(dataset):  # else one was cut short
                    raise
            records = self._database.deleted_datasets(dataset)
            going = {record.fingerprint for record in records}
            self._delete_unregistered_models(going)
            self._release(going)
            self._database.finish_deleting(records)

    def _forget_dataset(self, dataset: str) -> None:
        with self._database.locked("datasets"):
            records = self._datasets.versions(dataset)
            # Jobs first: a job registers its models before it ends, so nothing slips between.
            users = {f"job {job.id}": job.datasets for job in self._open_jobs()}
            users |= {f"model {v}": v.datasets or {} for v in self._mlflow.versions()}
            names = set(map(str, records))
            if needing := [user for user, pinned in users.items() if names & pinned.keys()]:
                raise ConflictError(
                    "dataset",
                    f"{dataset} is needed by {_some(needing)}. First cancel the jobs, and delete "
                    "the models with `gcensor models NAME --delete` or DELETE /models/NAME.",
                )
            self._database.forget_datasets(records)

    def _delete_unregistered_models(self, going: set[str]) -> None:
        """A version that is deleted in MLflow leaves its logged model, which may hold its graph."""
        found = [pair for each in going for pair in self._mlflow.runs_with_models(each)]
        jobs = self._database.jobs()  # after their runs, and before the versions that they register
        needed = {version.run for version in self._mlflow.versions()}
        origins = {job.id: job.origin for job in jobs}
        working = {job.origin for job in jobs if job.state in OPEN_STATES}
        for experiment, run in found:
            origin = origins.get(run.data.tags.get(JOB_TAG, ""))
            if run.info.run_id in needed or origin in working:
                continue
            if origin is None:
                self._delete_if_left_behind(experiment, run)
            else:
                for folder in self._mlflow.logged_models(experiment, run):
                    self._mlflow.delete_logged_model(folder)

    def _release(self, datasets: set[str], going: Sequence[Entry] = (), job: str = "") -> None:
        """Delete each copy of these datasets that nothing but these versions or this job needs."""
        with self._database.locked("datasets"):
            jobs = [record for record in self._database.jobs() if record.id != job]
            needed = {f for j in jobs if j.state in OPEN_STATES for f in j.datasets.values()}
            versions = [version for version in self._mlflow.versions() if version not in going]
            unused = datasets - needed - fingerprints(versions)
            self._delete_stray_bundles(unused, jobs, versions)
            self._mlflow.artifacts.delete_datasets(unused)
            # The same content may stand under another name. A built-in dataset has no record,
            # and stays while a job that could be retried names it.
            unused -= {record.fingerprint for record in self._database.datasets()}
            unused -= {f for j in jobs for name, f in j.datasets.items() if name in BUILT_IN}
            for fingerprint in unused:
                self._storage.delete_dataset(fingerprint)

    def _delete_stray_bundles(
        self, datasets: set[str], jobs: list[JobRecord], versions: list[Entry]
    ) -> None:
        """Those on these datasets that outlived their job, and that no version has any more."""
        for job in self._storage.jobs_with_bundles() - {j.id for j in jobs} if datasets else ():
            for fit in self._storage.bundles_of(job):
                if not _has_version(job, fit, versions):
                    dataset = self._storage.dataset_of_bundle(job, fit)
                    if dataset is None or dataset in datasets:
                        self._storage.delete_bundle(job, fit)

    def _open_jobs(self) -> list[JobRecord]:
        return self._database.oldest_first(*OPEN_STATES)


def _has_version(job: str, fit: str, versions: list[Entry]) -> bool:
    """A version whose fit is unknown may have any of its job's bundles."""
    return any(version.job == job and version.fit in (fit, None) for version in versions)


def _some(things: Sequence[object]) -> str:
    more = f" and {len(things) - MOST_NAMED} more" if len(things) > MOST_NAMED else ""
    return ", ".join(map(str, things[:MOST_NAMED])) + more
