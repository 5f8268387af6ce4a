"""A route that takes its JSON body as YAML too."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.types import Message

from gcensor_core.base.errors import InputError
from gcensor_service.base.spec_text import lines_by_field, parse_yaml

MEDIA_TYPE = "application/yaml"


class TakesYaml(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def translating(request: Request) -> Response:
            kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            return await handle(await _as_json(request) if kind == MEDIA_TYPE else request)

        return translating


async def _as_json(request: Request) -> Request:
    text = await request.body()
    data = await run_in_threadpool(parse_yaml, text, "body")
    if not isinstance(data, dict):
        raise InputError("body", "A spec is a mapping, with at least `dataset: <name>`.")
    request.state.lines = await run_in_threadpool(lines_by_field, text)  # for the problem's faults

    async def receive() -> Message:
        return {"type": "http.request", "body": json.dumps(data).encode()}

    MutableHeaders(scope=request.scope)["content-type"] = "application/json"
    return Request(request.scope, receive)
