"""Which of the API's routes need which token."""

import re
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from gcensor_service.api.problems import problem
from gcensor_service.base.access import Guard

PROBES = ("/healthz", "/readyz")
MANUAL = ("/", "/docs", "/openapi.json")  # a browser must load it before it can be given a token
STATIC = "/static"  # and these files, which are the same for everyone
QUESTIONS = ("/predict", "/explain")  # POSTs that change nothing


def reads(method: str, path: str) -> bool:
    """An export is a GET, but holds the whole dataset, which no other route gives away."""
    if re.fullmatch(r"(?s)/models/.*/export\n?", path):
        return False
    return method in ("GET", "HEAD") or (method == "POST" and path in QUESTIONS)


class Access(Guard):
    probes = PROBES
    how_to_send_token = "Set GCENSOR_TOKEN, or send the header Authorization: Bearer <token>."
    what_readers_may_do = "read, predict and explain"

    def reads(self, method: str, path: str, query: QueryParams) -> bool:
        return reads(method, path)

    def is_public(self, path: str) -> bool:
        return path in PROBES + MANUAL or path.startswith(f"{STATIC}/")

    def refuse(self, status: int, message: str) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return problem(status, message, headers=headers)


def document(openapi: dict[str, Any]) -> None:
    """Say on each route which tokens it takes."""
    bearer = {"type": "http", "scheme": "bearer"}
    openapi["components"]["securitySchemes"] = {
        "token": bearer | {"description": "GCENSOR_TOKEN, if the service has one."},
        "read_token": bearer | {"description": "GCENSOR_READ_TOKEN: read, predict and explain."},
    }
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            names = ["token", "read_token"] if reads(method.upper(), path) else ["token"]
            operation["security"] = [] if path in PROBES else [{name: []} for name in names]
