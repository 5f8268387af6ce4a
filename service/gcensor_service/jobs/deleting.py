"""Deleting a dataset, unless something still needs it."""

from gcensor_service.base.errors import ConflictError
from gcensor_service.base.schemas import OPEN_STATES
from gcensor_service.jobs.datasets import Datasets
from gcensor_service.storage.records import Records
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import Registry


def delete_dataset(
    dataset: str, datasets: Datasets, records: Records, registry: Registry, storage: Storage
) -> None:
    """Every version of `name`, or the one that `name/version` is; or else none of them."""
    with records.locked("datasets"):
        doomed = datasets.versions(dataset)
        # Jobs first: a job registers its models before it ends, so nothing slips between the two.
        users = {f"job {job.id}": job.datasets for job in records.oldest_first(*OPEN_STATES)}
        users |= {f"model {v}": {v.card.dataset: v.card.fingerprint} for v in registry.versions()}
        names = set(map(str, doomed))
        if needing := [user for user, pinned in users.items() if names & pinned.keys()]:
            raise ConflictError(
                "dataset",
                f"{dataset} is needed by {', '.join(needing)}. First cancel the jobs, and delete "
                "the model versions in MLflow.",
            )
        records.forget_datasets(doomed)
        # The same content may stand under another name.
        kept = {fingerprint for pinned in users.values() for fingerprint in pinned.values()}
        kept |= {record.fingerprint for record in records.datasets()}
        for fingerprint in {record.fingerprint for record in doomed} - kept:
            storage.delete_dataset(fingerprint)
