"""The routes for probes and for Prometheus."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from gcensor_service.api.examples import shown
from gcensor_service.api.services import Use
from gcensor_service.base.errors import UnavailableError

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str = "ok"


@router.get("/healthz", responses=shown(Health()))
async def healthz() -> Health:
    """The API is alive."""
    return Health()


@router.get("/readyz", responses=shown(Health()))
async def readyz(use: Use) -> Health:
    """The database, Ray and MLflow answer, and the storage and the disk take writes.

    Otherwise a 503 names each part that fails.
    """
    if faults := await use.readiness.faults():
        raise UnavailableError(f"{' '.join(faults)} The service's log says why.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(use: Use) -> Response:
    """Requests, jobs and the model cache, for Prometheus."""
    return Response(generate_latest(use.metrics.registry), media_type=CONTENT_TYPE_LATEST)
