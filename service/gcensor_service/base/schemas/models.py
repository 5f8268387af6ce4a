"""Registered models and their versions."""

from datetime import datetime

from gcensor_core.answers.decision import OperatingPoint
from gcensor_core.answers.drift import Drift
from gcensor_core.answers.quality import Quality
from gcensor_core.answers.reasons import Importance
from gcensor_core.answers.results import Answer
from gcensor_service.base.schemas.common import Page, Params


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
    parent: str | None = None
    """The version whose weights it has, as `name/version`. Null if it was trained."""
    decision: OperatingPoint | None = None
    """Its cut, and how that does on its test nodes."""


class Details(Answer):
    """What is known of a version, but is too long for its card in MLflow."""

    drift: Drift | None = None
    """Null for a version on the graph that its weights were trained on."""
    importance: list[Importance] = []
    """How much each column moves its predictions. Empty if that was not measured."""


class ModelVersion(Details, Scorecard):
    model: str
    """`name/version`"""
    version: int
    aliases: list[str]
    created_at: datetime
    test_nodes: int | None = None
    """How many nodes `test` was measured on. Null if its files cannot be read."""
    test_set: str | None = None
    """Equal for versions that were tested on the same nodes of the same graph."""
    differs: Params = {}
    """Its values of the dotted settings in which the versions of this name differ. `trained_on`
    is the dataset that the weights learnt from, and `decision.threshold` the cut."""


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
