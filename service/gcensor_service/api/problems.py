"""Every error as `application/problem+json` (RFC 9457)."""

import json
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gcensor_core.base.errors import GcensorError, InputError, NotFoundError, input_errors
from gcensor_core.sources.options import TooLargeError
from gcensor_service.base.errors import (
    ConflictError,
    QueueFullError,
    UnavailableError,
    without_passwords,
)
from gcensor_service.base.spec_text import line_of

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
STATUS = {
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    InputError: 422,
    QueueFullError: 429,
    UnavailableError: 503,
}
CLIENT_CLOSED = 499  # as in nginx. Only the log and the metrics see it.
MOST_FAULTS = 20
NOT_JSON = "Send a JSON object, with the header Content-Type: application/json."


class Fault(BaseModel):
    field: str
    message: str
    line: int | None = Field(
        None, description="From 1: in a spec sent as YAML, or of a repeated key."
    )


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault]


def _problem(
    status: int, detail: str, faults: Sequence[InputError], lines: Mapping[str, int] | None = None
) -> dict[str, Any]:
    errors = [Fault(field=f.field, message=f.message, line=line_of(f, lines or {})) for f in faults]
    found = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
    return found.model_dump(exclude_none=True)


def problem(
    status: int,
    detail: str,
    faults: Sequence[InputError] = (),
    headers: Mapping[str, str] | None = None,
    lines: Mapping[str, int] | None = None,
) -> Response:
    # Not Pydantic's JSON: these escapes can carry any text that a request held.
    body = json.dumps(_problem(status, detail, faults, lines))
    return Response(body, status, headers, MEDIA_TYPE)


def documented() -> dict[int | str, dict[str, Any]]:
    """The error responses, for OpenAPI."""
    fault = InputError("train.lr", "Input should be greater than 0")
    content: dict[str, Any] = {"schema": {"$ref": "#/components/schemas/Problem"}}
    example = content | {"example": _problem(422, str(fault), [fault])}
    return {
        "4XX": {"description": "What is wrong, and the cure", "content": {MEDIA_TYPE: example}},
        503: {"description": "A part of the service is down", "content": {MEDIA_TYPE: content}},
    }


def install(app: FastAPI) -> None:
    for kind in (GcensorError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _handle)
    app.add_exception_handler(ClientDisconnect, _note_disconnect)
    schema = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    app.openapi()["components"]["schemas"] |= schema.pop("$defs") | {"Problem": schema}


async def _note_disconnect(request: Request, error: Exception) -> Response:
    return Response(status_code=CLIENT_CLOSED)


async def _handle(request: Request, error: Exception) -> Response:
    faults: list[InputError] = []
    headers: Mapping[str, str] | None = None
    if isinstance(error, RequestValidationError):
        faults = [_fault(detail) for detail in error.errors()[:MOST_FAULTS]]
        status, detail = 422, "; ".join(map(str, faults))
    elif isinstance(error, HTTPException):
        status, headers, detail = error.status_code, error.headers, error.detail
        if status in (404, 405):
            detail += f": {request.method} {request.scope['path']}. /docs lists the routes."
    else:
        faults = [error] if isinstance(error, InputError) else []
        status = next((code for kind, code in STATUS.items() if isinstance(error, kind)), 500)
        detail = str(error) if faults else without_passwords(str(error))
        if isinstance(error, QueueFullError):
            headers = {"Retry-After": str(error.retry_seconds)}
        if status == 500:
            logger.error("%s", error)
    return problem(status, detail, faults, headers, getattr(request.state, "lines", None))


def _fault(detail: dict[str, Any]) -> InputError:
    """FastAPI's locations start with where the value came from, such as `body` or `query`."""
    if detail["type"] == "json_invalid":
        return InputError("body", f"{detail['ctx']['error']}. {NOT_JSON}")
    [fault] = input_errors([detail | {"loc": detail["loc"][1:]}])
    return fault if fault.field else InputError("body", NOT_JSON)
