"""Datasets, jobs, results and models as the API sends them and the client reads them."""

import statistics
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.picks import FoundNodes, Suggestions
from gcensor_core.answers.profile import Profile
from gcensor_core.answers.quality import Quality
from gcensor_core.answers.results import Answer, NodePrediction, Predictions
from gcensor_core.base.config import Config
from gcensor_core.spec.resources import FailureKind

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
OPEN_STATES: tuple[State, ...] = ("queued", "running")
JobKind = Literal["train", "batch"]
TableFormat = Literal["markdown", "csv", "latex"]
Params = dict[str, JsonValue]


class Page(Answer):
    next_offset: int | None = None
    """The `offset` of the next page; null on the last."""


class Dataset(Profile):
    name: str
    version: int
    dataset: str
    """`name/version`"""
    fingerprint: str
    created_at: datetime


class Datasets(Page):
    datasets: list[Dataset]
    """The latest version of each uploaded one."""
    built_in: list[str]


class BatchRequest(Config):
    format: Literal["parquet", "csv"] = "parquet"
    embeddings: bool = True
    top_edges: int = Field(0, ge=0, le=100)
    """How many of each node's edges to list, as /explain orders them. Much slower than 0."""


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
    error: str | None
    mlflow_url: str | None
    """The job's runs in the MLflow UI. Null until it starts, and for a batch job."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    spec: Params
    """As submitted. For a batch job, its request and its `model`."""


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
    val: dict[str, float] = {}
    """In its best epoch so far."""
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


class Summary(Answer):
    mean: float
    std: float
    """The sample standard deviation; 0 for a single value."""
    values: list[float]


def _in_every(runs: Sequence[Mapping[str, object]]) -> list[str]:
    return [name for name in (runs[0] if runs else ()) if all(name in run for run in runs)]


def summarise(runs: Sequence[dict[str, float]]) -> dict[str, Summary]:
    """The metrics that every run has."""
    columns = {name: [run[name] for run in runs] for name in _in_every(runs)}
    return {
        name: Summary(
            mean=statistics.fmean(values),
            std=statistics.stdev(values) if len(values) > 1 else 0,
            values=values,
        )
        for name, values in columns.items()
    }


def means(summaries: Mapping[str, Summary]) -> dict[str, float]:
    return {name: summary.mean for name, summary in summaries.items()}


def summarise_each(runs: Sequence[dict[str, dict[str, float]]]) -> dict[str, dict[str, Summary]]:
    """`summarise` for each baseline that every run has."""
    return {name: summarise([run[name] for run in runs]) for name in _in_every(runs)}


class DrawnSplit(Answer):
    fingerprint: str
    """Equal for the same nodes of the same graph in each part."""
    seeds: list[int]
    """Those that trained on it."""
    class_mix: dict[str, dict[str, int]]
    """For `train`, `val` and `test`, the number of nodes in each class."""


class CellResult(Answer):
    params: Params
    """Its place in the grid."""
    state: Literal["succeeded", "partial", "failed"]
    """`partial`: some seeds failed, and the figures cover only the others."""
    error: str | None
    failure: FailureKind | None = None
    """The kind of `error`. A process that died without a known cause is an `error`."""
    seeds: list[int]
    """Those that finished, in the order of each `values`."""
    best_params: Params
    """What the search chose for `model`."""
    chosen: Params = {}
    """Each setting that was left to gcensor, with the value that it took."""
    warnings: list[str] = []
    """Says so if the mean over its seeds does not beat a baseline on the job's metric, or if
    `model` never predicts some class, and what to do about it."""
    val: dict[str, Summary]
    test: dict[str, Summary]
    baselines: dict[str, dict[str, Summary]]
    """Test metrics of simpler models on the same split: the `majority` class, `features_only`,
    which is an MLP without the graph, and boosted `trees` on neighbour aggregates."""
    cost: dict[str, Summary] = {}
    """Of each final fit: `seconds_per_epoch` (the median), `epochs`, `seconds`, `peak_memory_gb`,
    and on a GPU `peak_gpu_memory_gb`."""
    splits: list[DrawnSplit] = []
    """The distinct splits of its final fits."""
    model: str | None
    """The best seed by validation, as `name/version`."""


class Results(Answer):
    metric: str = "accuracy"
    """What picked each search's winner, each cell's best seed and the served cell, on validation
    nodes. It is `search.metric` if that was stated, and otherwise follows `train.monitor`."""
    cells: list[CellResult]


class Difference(Answer):
    """A cell's metric minus its baseline's, paired by seed on the same split."""

    baseline: int
    """That cell's position in the results."""
    pairs: int
    mean: float
    interval: tuple[float, float] | None
    """The 95% t interval of the mean; null for one pair."""
    tie: bool
    """The interval holds 0, or the one pair is equal."""


class Published(Answer):
    source: str
    mean: float | None
    """On the metric's own scale; null where the source reports a `failure`."""
    std: float | None
    failure: FailureKind | None
    caveat: str
    """Why no run can be quite like the source's."""
    differences: list[str]
    """Where this cell departs from the settings that the source states."""


class Standing(Answer):
    """One cell among those of the same `protocol`, `split` and `dataset`."""

    cell: int
    protocol: str
    split: str
    dataset: str
    encoder: str | None
    """Null unless the grid varies it. Several methods are then ranked under each encoder."""
    label: str
    """Its method, and its other grid values."""
    score: Summary | None
    rank: int | None
    """Shared by cells that cannot be told from the best of them. Null for a cell that failed in
    whole or part, has one seed or has no rival, and for a metric that is better neither way."""
    tied: bool
    is_baseline: bool
    difference: Difference | None
    published: list[Published]


class Shift(Answer):
    """What a cluster split did to accuracy: relative changes, as means over the encoders."""

    cells: list[int]
    """Those of one protocol, split and dataset."""
    change: float | None
    """Δ: of `supervised`, from validation to test."""
    gains: dict[str, float]
    """↑: of `gcensor_paper` and `gcensor` over the best other method, by label."""
    published_change: float | None
    published_gain: float | None


class Comparison(Answer):
    metric: str
    baseline: str | None
    standings: list[Standing]
    """One for each cell, in the same order."""
    shifts: list[Shift]


class ComparedResults(Results):
    comparison: Comparison


class Scorecard(Answer):
    """Where a model came from, and how it did."""

    job: str
    dataset: str
    method: str
    params: Params
    chosen: Params = {}
    """Each setting that was left to gcensor, with the value that it took."""
    seed: int
    metric: str = "accuracy"
    """Its job's metric, by which to judge it first."""
    warnings: list[str] = []
    """Says so if it does not beat a baseline on `metric`, or never predicts some class."""
    val: dict[str, float]
    test: dict[str, float]
    baselines: dict[str, dict[str, float]]
    quality: Quality | None
    """Of its explanations, on test nodes."""


class ModelVersion(Scorecard):
    model: str
    """`name/version`"""
    version: int
    aliases: list[str]
    created_at: datetime


class Model(Answer):
    name: str
    serving: str
    """The version that the bare name stands for."""
    versions: list[ModelVersion]
    unreadable: list[str] = []
    """For each version that is left out because its card cannot be read, the cause."""


class Models(Page):
    models: list[Model]
    unreadable: list[str] = []
    """For each model that is left out because the version that it serves cannot be read."""


class ServedExplanation(Explanation):
    model: str
    """The version that answered."""


class ServedPrediction(NodePrediction):
    model: str


class ServedPredictions(Predictions):
    model: str


class ServedNodes(FoundNodes):
    model: str


class ServedSuggestions(Suggestions):
    model: str
