"""Jobs, their fits and curves, and specs to start from."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from gcensor_core.answers.results import Answer
from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.spec.decision import Decision
from gcensor_core.spec.resources import FailureKind
from gcensor_service.base.schemas.common import Page, Params

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
OPEN_STATES: tuple[State, ...] = ("queued", "running")
JobKind = Literal["train", "batch", "version"]


class BatchRequest(Config):
    format: Literal["parquet", "csv"] = "parquet"
    embeddings: bool = True
    top_edges: int = Field(0, ge=0, le=100)
    """How many of each node's edges to list, as /explain orders them. Slower than 0."""
    reasons: bool = False
    """Add each node's summary, its largest contributions and its counterfactual. Slower still."""
    gpu: bool = False
    """Score on one GPU, which the job holds until it ends. Not with `top_edges` or `reasons`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.gpu and (self.top_edges or self.reasons):
            raise InputError(
                "gpu",
                "Explanations are computed on CPUs, so the GPU would stand idle. Leave it out, or "
                "leave out top_edges and reasons.",
            )
        return self


class VersionRequest(Config):
    """What a new version has in place of its parent's. Give one or both."""

    dataset: str | None = Field(None, min_length=1, max_length=200)
    """The graph to apply the weights to, named as in a spec."""
    decision: Decision | None = None
    """The goal of its operating point. Without one, it keeps its parent's threshold."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dataset is None and self.decision is None:
            cure = "Give a `dataset` to apply the model to, a `decision`, or both."
            raise InputError("dataset", f"The new version would be like its parent. {cure}")
        return self


class Progress(Answer):
    trials_done: int
    trials_total: int
    seeds_done: int
    seeds_total: int
    """Seeds times cells."""
    nodes_done: int = 0
    nodes_total: int = 0
    """For a batch job."""


class Job(Answer):
    id: str
    kind: JobKind
    name: str
    datasets: list[str]
    """As pinned when the job was accepted: an uploaded one as `name/version`."""
    state: State
    """`succeeded` means that its models are registered and its MLflow runs closed."""
    progress: Progress
    waiting: str | None = None
    """What it waits for, if it is open and no fit is training, or MLflow is behind."""
    attempt: int = 1
    """Rises when its driver is started again, as after a crash."""
    retry_of: str | None = None
    """The job that it continues."""
    continued_by: str | None = None
    """The job that continues it."""
    metric: str | None = None
    """What picks its winners, on validation nodes. Null for a batch job."""
    deleting: bool = False
    """Its deletion has begun. If that was interrupted, delete it again."""
    error: str | None
    mlflow_url: str | None
    """The job's runs in the MLflow UI. Null until it starts, and for a batch job."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    spec: Params
    """As submitted. For a batch job or a version job, its request and its `model`."""
    warnings: list[str] = []
    """Only in the answer that accepts it. Says so if it will change what its name serves."""


class Jobs(Page):
    jobs: list[Job]
    """The newest first."""


class Trial(Answer):
    id: str
    state: Literal["running", "succeeded", "pruned", "failed", "cancelled"]
    cell: int
    """Its cell's position in the results."""
    seed: int
    params: Params
    """The cell's grid values, and what the search chose."""
    epoch: int = 0
    epochs: int = 0
    """The most epochs that it may run, or 0 while that is not known."""
    val: dict[str, float] = {}
    """In its best epoch so far."""
    device: str | None = None
    """What it runs on, once it has started: `cpu`, or `cuda` and the GPU's name in brackets."""
    testing: bool = False
    """It is still running, but its training has ended and its model is being scored."""
    error: str | None = None
    failure: FailureKind | None = None


class Trials(Answer):
    metric: str = "accuracy"
    """The job's metric, as in its results."""
    trials: list[Trial] = []
    """The search's trials that have started."""
    seeds: list[Trial] = []
    """The final fits that have started: one for each cell and seed."""


class TrialsPage(Trials, Page):
    """`offset` and `limit` apply to each of the two lists."""


class Curve(Answer):
    id: str
    """Of its fit, as in the job's `trials` and `seeds`."""
    epochs: list[int]
    """Thinned to at most 500."""
    values: list[float]
    mlflow_url: str
    """Its run in the MLflow UI."""


class JobCurves(Answer):
    metric: str
    metrics: list[str]
    """All that these fits have curves of, so far."""
    curves: list[Curve]
    """Of the fits that have `metric`, in the order in which they started."""


class Preset(Answer):
    name: str
    title: str
    summary: str
    yaml: str
    """A whole spec, on the built-in dataset `planted`."""


class Presets(Answer):
    presets: list[Preset]
