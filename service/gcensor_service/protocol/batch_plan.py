"""What the API hands to a batch job's driver."""

from pydantic import BaseModel

from gcensor_service.base.schemas import BatchRequest


class BatchPlan(BaseModel, frozen=True):
    request: BatchRequest
    job: str  # with `trial`, where the bundle is
    trial: str
    fingerprint: str
    nodes: int
