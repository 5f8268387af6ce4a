"""The application, made from settings."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import Depends, FastAPI

from gcensor_core.base.errors import InputError
from gcensor_service.api import (
    access,
    answers,
    datasets,
    health,
    jobs,
    lifecycle,
    models,
    nodes,
    pages,
    presets,
    problems,
    usage,
)
from gcensor_service.api.body_limit import BodyLimit
from gcensor_service.api.examples import restore_nulls
from gcensor_service.api.logs import set_up_logging
from gcensor_service.api.observer import Observer
from gcensor_service.api.services import Services
from gcensor_service.api.strict_input import refuse_ignored_input
from gcensor_service.base.settings import Settings
from gcensor_service.storage.caches import CacheTrimmer


def create_app(settings: Settings) -> FastAPI:
    # Not in the settings: a client may well send the read token as its GCENSOR_TOKEN.
    if settings.token and settings.token == settings.read_token:
        raise InputError("GCENSOR_READ_TOKEN", "It is the same as GCENSOR_TOKEN. Choose another.")
    set_up_logging(settings)
    # By default MLflow's client retries for minutes, and a request would hang with it.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    services = Services(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        trimmer = CacheTrimmer(services.storage)
        following = asyncio.create_task(services.serving.follow_deletions(trimmer))
        with closing(services.cluster), closing(services.serving), services.reconciler.running():
            yield
        following.cancel()

    app = FastAPI(
        title="gcensor",
        summary="Train, compare and serve graph neural networks that explain themselves.",
        version=version("gcensor"),
        lifespan=lifespan,
        dependencies=[Depends(refuse_ignored_input)],
        responses=problems.documented(),
        docs_url=None,  # its page would load from a CDN
        redoc_url=None,
    )
    app.state.services = services
    app.add_middleware(BodyLimit, settings)  # the innermost first
    app.add_middleware(access.Access, settings)
    app.add_middleware(Observer, services.metrics)
    parts = datasets, presets, jobs, models, lifecycle, answers, nodes, usage, health
    routers = [part.router for part in parts]
    for router in routers:
        app.include_router(router)
    pages.install(app)
    problems.install(app)
    access.document(app.openapi())
    for router in routers:
        restore_nulls(app.openapi(), router)
    return app
