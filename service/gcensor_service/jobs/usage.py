"""Measuring what each dataset, model and job takes in the storage and in MLflow."""

import threading
import time
from collections import Counter, defaultdict
from functools import cache, lru_cache
from operator import attrgetter

from gcensor_service.base.paging import Window
from gcensor_service.base.schemas import (
    OPEN_STATES,
    DatasetUsage,
    JobUsage,
    ModelUsage,
    Usage,
    VersionUsage,
)
from gcensor_service.storage.database import Database, JobRecord
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.inventory import Entry, Inventory

FOLDER_DEPTH = {"datasets": 2, "jobs": 2, "bundles": 3, "details": 3}  # of one of each
KEEP_SECONDS = 3  # for which one measurement serves every page and every reader
Sizes = Counter[tuple[str | None, ...]]  # by the folder's path


class UsageMeter:
    def __init__(self, database: Database, storage: Storage, inventory: Inventory) -> None:
        self._database, self._storage, self._mlflow = database, storage, inventory
        # MLflow takes a request for each folder, and these folders no longer change.
        self._final_size = lru_cache(100_000)(inventory.artifacts.size)
        self._lock, self._deletions = threading.Lock(), 0
        self._kept: Usage | None = None
        self._kept_deletions, self._kept_until = 0, 0.0

    def forget(self) -> None:
        """After a deletion. A measurement that is under way is not used again either."""
        self._deletions += 1

    def measure(self, page: Window) -> Usage:
        whole = self._recent()
        lists = {name: getattr(whole, name) for name in ("datasets", "models", "jobs")}
        following = page.next_offset(max(map(len, lists.values())))
        parts = {name: page.of(found) for name, found in lists.items()}
        return whole.model_copy(update={**parts, "next_offset": following})

    def _recent(self) -> Usage:
        with self._lock:
            deletions = self._deletions
            stale = deletions != self._kept_deletions or time.monotonic() > self._kept_until
            if self._kept is None or stale:
                self._kept = self._measure_all()
                self._kept_deletions, self._kept_until = deletions, time.monotonic() + KEEP_SECONDS
            return self._kept

    def _measure_all(self) -> Usage:
        """Each part takes its folders out of `sizes`, so that no file is counted twice."""
        sizes = Sizes()
        for key, size in self._storage.store.sizes().items():
            path = key.split("/")
            sizes[tuple(path[: FOLDER_DEPTH.get(path[0], 1)])] += size
        versions, records = self._mlflow.versions(), self._database.jobs()
        datasets = self._datasets(sizes, versions, records)
        models = self._models(sizes, [version for version in versions if version.ours])
        jobs = self._jobs(sizes, versions, records)
        sums = [sum(part.bytes for part in parts) for parts in (datasets, models, jobs)]
        by_size = attrgetter("bytes")
        return Usage(
            bytes=sum(sums) + sizes.total(),
            dataset_bytes=sums[0],
            model_bytes=sums[1],
            job_bytes=sums[2],
            other_bytes=sizes.total(),
            datasets=sorted(datasets, key=by_size, reverse=True),
            models=sorted(models, key=by_size, reverse=True),
            jobs=sorted(jobs, key=by_size, reverse=True),
            next_offset=None,
        )

    def _datasets(
        self, sizes: Sizes, versions: list[Entry], jobs: list[JobRecord]
    ) -> list[DatasetUsage]:
        names, shared = defaultdict(set), self._mlflow.artifacts.dataset_sizes()
        for record in self._database.datasets():
            names[record.fingerprint].add(str(record))
        for pinned in [job.datasets for job in jobs] + [v.datasets or {} for v in versions]:
            for name, fingerprint in pinned.items():
                if "/" not in name:  # a built-in one
                    names[fingerprint].add(name)
        return [
            DatasetUsage(
                datasets=sorted(names[fingerprint]),
                fingerprint=fingerprint,
                bytes=sizes.pop(("datasets", fingerprint), 0) + shared.get(fingerprint, 0),
                mlflow_bytes=shared.get(fingerprint, 0),
            )
            for fingerprint in names
        ]

    def _models(self, sizes: Sizes, versions: list[Entry]) -> list[ModelUsage]:
        found, counted = defaultdict(list), set()
        for version in sorted(versions, key=lambda version: int(version.number)):
            size = sizes.pop(("bundles", version.job, version.fit), 0)
            size += sizes.pop(("details", version.job, f"{version.fit}.json"), 0)
            if (folder := self._mlflow.logged_model(version)) and folder not in counted:
                counted.add(folder)
                size += self._final_size(folder)
            found[version.name].append(VersionUsage(model=str(version), bytes=size))
        return [
            ModelUsage(name=name, bytes=sum(version.bytes for version in its), versions=its)
            for name, its in found.items()
        ]

    def _jobs(self, sizes: Sizes, versions: list[Entry], jobs: list[JobRecord]) -> list[JobUsage]:
        ids, registered = {job.id for job in jobs}, {version.run for version in versions}
        for path in [path for path in sizes if path[0] == "bundles" and path[1] in ids]:
            sizes["jobs", path[1]] += sizes.pop(path)  # no version has it
        experiment_of, found = cache(self._mlflow.experiment), []
        for job in jobs:
            size = sizes.pop(("jobs", job.id), 0)
            size_of = self._mlflow.artifacts.size if job.state in OPEN_STATES else self._final_size
            if job.experiment_id and (experiment := experiment_of(job.experiment_id)):
                for run in self._mlflow.runs(experiment, job.id, trials=False):
                    size += size_of(run.info.artifact_uri)
                    if run.info.run_id not in registered:
                        folders = self._mlflow.logged_models(experiment, run)
                        size += sum(map(self._mlflow.artifacts.size, folders))
            about = {"id": job.id, "kind": job.kind, "name": job.name, "state": job.state}
            found.append(JobUsage.model_validate(about | {"bytes": size}))
        return found
