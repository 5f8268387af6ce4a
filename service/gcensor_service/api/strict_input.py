"""Refuses the parts of a request that FastAPI would ignore: unknown and repeated names."""

import json
from collections import Counter
from typing import Any

from fastapi import Request
from starlette.datastructures import ImmutableMultiDict

from gcensor_core.base.errors import InputError, suggest
from gcensor_service.base.repeats import check_json_keys

LONGEST_NAME = 200  # that a message quotes


async def refuse_ignored_input(request: Request) -> None:
    """A dependency of every API route. What a route takes is what its OpenAPI entry lists."""
    document = request.app.openapi()
    operation = document["paths"][request.scope["route"].path_format][request.method.lower()]
    known = [p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"]
    bodies = operation.get("requestBody", {}).get("content", {})
    for name in request.query_params:
        if name not in known:
            if name in _body_fields(bodies, document):
                cure = "Send it in the request's body."
            else:
                cure = suggest(name[:LONGEST_NAME], known) if known else "This route takes none."
            raise InputError(name[:LONGEST_NAME], f"Unknown query parameter. {cure}")
    _refuse_repeats(request.query_params)

    # FastAPI has parsed the body by now, and the request has kept it.
    if "multipart/form-data" in bodies:
        _refuse_repeats(await request.form())
    elif bodies and "json" in request.headers.get("content-type", "json").lower():
        body = await request.body()
        check_json_keys(body.decode(json.detect_encoding(body), "replace"))


def _refuse_repeats(given: ImmutableMultiDict[str, Any]) -> None:
    for name, count in Counter(name for name, _ in given.multi_items()).items():
        if count > 1:
            raise InputError(name[:LONGEST_NAME], f"It is given {count} times. Give it once.")


def _body_fields(bodies: dict[str, Any], document: dict[str, Any]) -> set[str]:
    schemas = document["components"]["schemas"]
    names = (body.get("schema", {}).get("$ref", "").rpartition("/")[2] for body in bodies.values())
    return {field for name in names for field in schemas.get(name, {}).get("properties", ())}
