"""The routes under /models."""

from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import Field

from gcensor_core.base.config import Config
from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.api.jobs import IdempotencyKey
from gcensor_service.api.paging import Paged
from gcensor_service.api.services import Use
from gcensor_service.base.errors import UnavailableError
from gcensor_service.base.schemas import BatchRequest, Job, Model, Models

router = APIRouter(prefix="/models", tags=["models"])


class AliasTarget(Config):
    version: int = Field(ge=1, examples=[2])


@router.get("", responses=shown(examples.MODELS))
def list_models(use: Use, page: Paged) -> Models:
    return use.registry.page(page)


@router.get("/{name}", responses=shown(examples.MODEL))
def get_model(name: str, use: Use) -> Model:
    return use.registry.describe(name)


@router.put("/{name}/aliases/{alias}", responses=shown(examples.MODEL))
def set_alias(name: str, alias: str, target: AliasTarget, use: Use) -> Model:
    """Promote or roll back. The alias `champion` is what the bare name serves."""
    try:
        use.registry.set_alias(name, alias, target.version)
    except UnavailableError:
        use.check_disk()  # the embedded MLflow keeps its database there
        raise
    return use.registry.describe(name)


@router.post("/{name:path}/batch", status_code=202, responses=shown(examples.BATCH_JOB, 202))
def score_every_node(
    name: Annotated[str, Path(description="`name`, `name@alias` or `name/version`.")],
    use: Use,
    response: Response,
    request: BatchRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queue a job that scores every node. Its file is then at /jobs/{id}/output."""
    version = use.registry.resolve(name)
    job = use.jobs.submit_batch(version, request or BatchRequest(), idempotency_key)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job
