"""How the cells of one job compare."""

from typing import Literal

from gcensor_core.answers.results import Answer
from gcensor_core.spec.resources import FailureKind
from gcensor_service.base.schemas.results import Results, Summary

TableFormat = Literal["markdown", "csv", "latex"]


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
