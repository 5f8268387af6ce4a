"""The application, made from settings."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from gcensor_service.api import answers, datasets, jobs, models, problems
from gcensor_service.api.body_limit import BodyLimit
from gcensor_service.api.examples import restore_nulls, shown
from gcensor_service.api.services import Services, Use
from gcensor_service.errors import UnavailableError
from gcensor_service.settings import Settings

health = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str = "ok"


@health.get("/healthz", responses=shown(Health()))
async def healthz() -> Health:
    """The API is alive."""
    return Health()


@health.get("/readyz", responses=shown(Health()))
def readyz(use: Use) -> Health:
    """Ray and MLflow answer, so jobs can run."""
    use.cluster.nodes()
    if not use.tracking.is_up():
        raise UnavailableError(f"MLflow does not answer at {use.tracking.uri}. Check that it runs.")
    return Health()


@health.get("/", include_in_schema=False)
async def home() -> RedirectResponse:
    return RedirectResponse("/docs")


def create_app(settings: Settings) -> FastAPI:
    # By default MLflow's client retries for minutes, and a request would hang with it.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    services = Services(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(services.cluster), services.reconciler.running():
            yield

    app = FastAPI(
        title="gcensor",
        summary="Train, compare and serve graph neural networks that explain themselves.",
        version=version("gcensor"),
        lifespan=lifespan,
        responses=problems.documented(),
        redoc_url=None,
    )
    app.state.services = services
    app.add_middleware(BodyLimit, most=settings.max_upload_bytes)
    routers = datasets.router, jobs.router, models.router, answers.router, health
    for router in routers:
        app.include_router(router)
    problems.install(app)
    for router in routers:
        restore_nulls(app.openapi(), router)
    return app
