"""What the API hands to the driver of a job that makes a new version from a trained one."""

from typing import Any

from pydantic import BaseModel

from gcensor_core.spec.decision import Decision
from gcensor_service.tracking.registry import Card

FIT = "version"  # in place of a fit's id, for the job's one bundle and its one run


class VersionPlan(BaseModel, frozen=True):
    name: str
    parent: str  # `name/version`
    card: Card  # the parent's
    spec: dict[str, Any]  # the new version's
    applies: bool  # whether it is put on `dataset`, or stays on the parent's graph
    dataset: str
    fingerprint: str
    decision: Decision | None
    accepted: float  # when. Its run starts then, which is how a retry finds that run.

    @property
    def fingerprints(self) -> dict[str, str]:
        """Of each dataset that the job reads."""
        return {self.card.dataset: self.card.fingerprint, self.dataset: self.fingerprint}
