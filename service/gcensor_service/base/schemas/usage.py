"""What takes the space in the storage and in MLflow's artifact store."""

from gcensor_core.answers.results import Answer
from gcensor_service.base.schemas.common import Page
from gcensor_service.base.schemas.jobs import JobKind, State


class DatasetUsage(Answer):
    datasets: list[str]
    """Every name of this content: `name/version`, or that of a built-in dataset."""
    fingerprint: str
    bytes: int
    mlflow_bytes: int
    """The part of `bytes` that is the copy which its models share in MLflow."""


class VersionUsage(Answer):
    model: str
    """`name/version`"""
    bytes: int
    """Its bundle and its MLflow model."""


class ModelUsage(Answer):
    name: str
    bytes: int
    versions: list[VersionUsage]


class JobUsage(Answer):
    id: str
    kind: JobKind
    name: str
    state: State
    bytes: int
    """Its logs, results, checkpoints and output, and the files of its final fits' MLflow runs."""


class Usage(Page):
    """Each list has the largest first. `offset` and `limit` apply to each, and not to the sums."""

    bytes: int
    """The sum of the next four."""
    dataset_bytes: int
    model_bytes: int
    job_bytes: int
    other_bytes: int
    """In the storage, such as the clusters of cluster splits."""
    datasets: list[DatasetUsage]
    models: list[ModelUsage]
    jobs: list[JobUsage]
