"""Each request gets an id, a line in the log and a count in the metrics."""

import logging
import re
import secrets
import time
from dataclasses import dataclass
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gcensor_service.api.access import PROBES
from gcensor_service.api.logs import request_id
from gcensor_service.api.metrics import Metrics
from gcensor_service.api.problems import problem

logger = logging.getLogger(__name__)

HEADER, USABLE_ID = "X-Request-ID", re.compile(r"[!-~]{1,128}")
POLLED = (*PROBES, "/metrics")
LONGEST_PATH = 500  # in the log


@dataclass(frozen=True)
class Observer:
    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        given = Headers(scope=scope).get(HEADER, "")
        request = given if USABLE_ID.fullmatch(given) else secrets.token_hex(8)
        started, status, earlier = time.perf_counter(), 0, request_id.set(request)

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)[HEADER] = request
            await send(message)

        try:
            await self.app(scope, receive, stamped)
        except Exception:
            logger.exception("An unexpected error")
            if status:  # too late for an answer: the server cuts the connection
                raise
            detail = f"An unexpected error. The log has its traceback, under the request {request}."
            await problem(500, detail)(scope, receive, stamped)
        finally:
            self._note(scope, status, time.perf_counter() - started)
            request_id.reset(earlier)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, or any caller could fill the memory with new ones.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path_format", "none")
        self.metrics.count(method, route, status, seconds)
        path = scope["path"][:LONGEST_PATH]
        job = scope["path_params"]["id"][:LONGEST_PATH] if route.startswith("/jobs/{id}") else None
        extra = {"method": method, "path": path, "route": route, "status": status, "job": job}
        level = logging.DEBUG if route in POLLED else logging.INFO
        logger.log(
            level, "%s %s %s", method, path, status, extra=extra | {"seconds": round(seconds, 4)}
        )
