"""The model version that a batch job or a version job works with."""

from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.protocol.version_plan import VersionPlan
from gcensor_service.storage.database import JobRecord
from gcensor_service.storage.storage import Storage


def parent_bundle(job: JobRecord, storage: Storage) -> tuple[str, str] | None:
    """The job and the fit of the bundle that its order names. A training job has none."""
    if job.kind == "batch" and (batch := storage.read(job.id, "order", BatchPlan)):
        return batch.job, batch.trial
    if job.kind == "version" and (version := storage.read(job.id, "order", VersionPlan)):
        return version.card.job, version.card.trial
    return None
