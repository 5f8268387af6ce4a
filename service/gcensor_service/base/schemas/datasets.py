"""Uploaded datasets and their versions."""

from datetime import datetime

from gcensor_core.answers.profile import Profile
from gcensor_service.base.schemas.common import Page, Params


class Dataset(Profile):
    name: str
    version: int
    dataset: str
    """`name/version`"""
    fingerprint: str
    created_at: datetime
    options: Params = {}
    """The reading options that were stated or kept for it. The next version keeps them."""
    kept_options: list[str] = []
    """Those of `options` that the upload did not state, but kept from the version before."""


class DatasetVersions(Page):
    versions: list[Dataset]
    """The oldest first."""


class Datasets(Page):
    datasets: list[Dataset]
    """The latest version of each uploaded one."""
    built_in: list[str]
