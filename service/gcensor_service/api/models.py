"""The routes under /models."""

import os
from collections.abc import Iterator
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Path, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from gcensor_core.base.config import Config
from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.api.jobs import IdempotencyKey
from gcensor_service.api.paging import Paged
from gcensor_service.api.services import Use
from gcensor_service.base.errors import UnavailableError
from gcensor_service.base.schemas import BatchRequest, Job, Model, Models
from gcensor_service.serving.exports import open_export
from gcensor_service.storage.stores.folder import CHUNK_BYTES
from gcensor_service.tracking.registry import file_stem

router = APIRouter(prefix="/models", tags=["models"])

AnyVersion = Annotated[str, Path(description="`name`, `name@alias` or `name/version`.")]
EXPORT_TYPE = "application/zip"


class AliasTarget(Config):
    version: int = Field(ge=1, examples=[2])


@router.get("", responses=shown(examples.MODELS))
def list_models(use: Use, page: Paged) -> Models:
    return use.catalogue.page(page)


@router.get("/{name}", responses=shown(examples.MODEL))
def get_model(name: str, use: Use) -> Model:
    return use.catalogue.describe(name)


@router.put("/{name}/aliases/{alias}", responses=shown(examples.MODEL))
def set_alias(name: str, alias: str, target: AliasTarget, use: Use) -> Model:
    """Promote or roll back. The alias `champion` is what the bare name serves."""
    try:
        with use.database.locked("aliases"):  # a deletion checks and marks under it
            use.registry.set_alias(name, alias, target.version)
    except (UnavailableError, OSError):
        use.check_disk()  # the embedded MLflow keeps its database there, and SQLite its locks
        raise
    return use.catalogue.describe(name)


@router.delete("/{name}/aliases/{alias}", status_code=204)
def delete_alias(name: str, alias: str, use: Use) -> None:
    """Remove an alias. The version that it pointed at stays."""
    use.registry.delete_alias(name, alias)
    use.registry.versions_of(name)  # so that this replica's next answer goes without it


@router.delete("/{name:path}", status_code=204)
def delete_model(
    name: Annotated[str, Path(description="`name/version`, or `name` for every version.")], use: Use
) -> None:
    """Delete versions with their files. Refused while an alias or an open job needs any of them."""
    use.deleter.delete_model(name)


@router.get(
    "/{name:path}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {EXPORT_TYPE: {}}}},
)
def export_model(name: AnyVersion, use: Use) -> StreamingResponse:
    """One file with the version and its whole dataset, which `gcensor_core.load_model` opens."""
    version = use.registry.resolve(name)
    file = open_export(version.card, use.storage)
    headers = {
        "Content-Disposition": f'attachment; filename="{file_stem(str(version))}.gcensor"',
        "Content-Length": str(os.fstat(file.fileno()).st_size),
    }
    return StreamingResponse(_chunks(file), 200, headers, EXPORT_TYPE)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


@router.post("/{name:path}/batch", status_code=202, responses=shown(examples.BATCH_JOB, 202))
def score_every_node(
    name: AnyVersion,
    use: Use,
    response: Response,
    request: BatchRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queue a job that scores every node. Its file is then at /jobs/{id}/output."""
    version = use.registry.resolve(name)
    job = use.jobs.submit_batch(name, version, request or BatchRequest(), idempotency_key)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job
