"""A job's result cells."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Literal

from gcensor_core.answers.decision import OperatingPoint
from gcensor_core.answers.drift import Drift
from gcensor_core.answers.results import Answer
from gcensor_core.spec.resources import FailureKind
from gcensor_service.base.schemas.common import Params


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
    device: str | None = None
    """What its final fits ran on: `cpu`, or `cuda` and the GPU's name in brackets. Several kinds
    are joined by commas. Null if none finished, or for a job that did not record it."""
    splits: list[DrawnSplit] = []
    """The distinct splits of its final fits."""
    model: str | None
    """The best seed by validation, as `name/version`."""
    decision: OperatingPoint | None = None
    """The cut of `model`, and how it does on the test nodes."""
    drift: Drift | None = None
    """If `model` is on another graph than the one that its weights were trained on."""
    deleted_model: str | None = None
    """What `model` was, once that version is deleted. Its number may have been used again."""


class Results(Answer):
    metric: str = "accuracy"
    """What picked each search's winner, each cell's best seed and the served cell, on validation
    nodes. It is `search.metric` if that was stated, and otherwise follows `train.monitor`."""
    cells: list[CellResult]
