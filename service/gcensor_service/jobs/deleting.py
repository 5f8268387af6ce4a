"""Deleting a dataset, unless something still needs it."""

from gcensor_service.base.errors import ConflictError
from gcensor_service.base.schemas import OPEN_STATES
from gcensor_service.jobs.datasets import DatasetManager
from gcensor_service.storage.database import Database
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import Registry


def delete_dataset(
    dataset: str, datasets: DatasetManager, database: Database, registry: Registry, storage: Storage
) -> None:
    """Every version of `name`, or the one that `name/version` is; or else none of them."""

    def datasets_of_job(job: str) -> dict[str, str]:
        return record.datasets if (record := database.get(job)) else {}

    with database.locked("datasets"):
        versions = datasets.versions(dataset)
        # Jobs first: a job registers its models before it ends, so nothing slips between the two.
        users = {f"job {job.id}": job.datasets for job in database.oldest_first(*OPEN_STATES)}
        models = registry.datasets_in_use(datasets_of_job)
        users |= {f"model {model}": pinned for model, pinned in models.items()}
        names = set(map(str, versions))
        if needing := [user for user, pinned in users.items() if names & pinned.keys()]:
            raise ConflictError(
                "dataset",
                f"{dataset} is needed by {', '.join(needing)}. First cancel the jobs, and delete "
                "the model versions in MLflow.",
            )
        database.forget_datasets(versions)
        # The same content may stand under another name.
        kept = {fingerprint for pinned in users.values() for fingerprint in pinned.values()}
        kept |= {record.fingerprint for record in database.datasets()}
        for fingerprint in {record.fingerprint for record in versions} - kept:
            storage.delete_dataset(fingerprint)
