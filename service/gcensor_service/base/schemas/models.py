"""Registered models and their versions."""

from datetime import datetime

from gcensor_core.answers.quality import Quality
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
