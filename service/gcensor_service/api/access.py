"""Who may ask what: Host, Origin and token, checked before routing and before any body is read."""

import re
from hashlib import sha256
from hmac import compare_digest
from typing import Any

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gcensor_service.api.problems import problem
from gcensor_service.base.settings import Settings, host_name, is_loopback

PROBES = ("/healthz", "/readyz")  # a container's probe has no token, and names the pod's address
MANUAL = ("/", "/docs", "/openapi.json")  # a browser must load it before it can be given a token
STATIC = "/static"  # and these files, which are the same for everyone
QUESTIONS = ("/predict", "/explain")  # POSTs that change nothing


def reads(method: str, path: str) -> bool:
    """An export is a GET, but holds the whole dataset, which no other route gives away."""
    if re.fullmatch(r"(?s)/models/.*/export\n?", path):
        return False
    return method in ("GET", "HEAD") or (method == "POST" and path in QUESTIONS)


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._hosts = app, settings.host_names
        self._token, self._read_token = settings.token, settings.read_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        method, path, headers = scope["method"], scope["path"], Headers(scope=scope)
        host, looks = headers.get("host", "").lower(), method in ("GET", "HEAD")
        name = host_name(host)
        if not (is_loopback(name) or name in self._hosts or (looks and path in PROBES)):
            cure = "Use localhost, or add the name to GCENSOR_ALLOWED_HOSTS."
            return problem(403, f"The Host {host!r} is not a name of this service. {cure}")
        for origin in headers.getlist("origin"):
            if origin.lower() not in (f"http://{host}", f"https://{host}"):
                cure = "Use the service's own pages. A proxy must pass the Host header on."
                return problem(403, f"The Origin {origin!r} is another site. {cure}")
        public = path in PROBES + MANUAL or path.startswith(f"{STATIC}/")
        if not (self._token or self._read_token) or (looks and public):
            return None

        bearer = re.fullmatch(r"(?i)bearer +(\S+)", headers.get("authorization", ""))
        given = bearer[1] if bearer else ""
        may_write, may_read = _matches(given, self._token), _matches(given, self._read_token)
        if may_read and not reads(method, path):
            return problem(403, "This token may only read, predict and explain. Use the other one.")
        if may_write or may_read:
            return None
        cause = "The token is wrong." if given else "This service needs a token."
        cure = "Set GCENSOR_TOKEN, or send the header Authorization: Bearer <token>."
        return problem(401, f"{cause} {cure}", headers={"WWW-Authenticate": "Bearer"})


def _matches(given: str, token: SecretStr | None) -> bool:
    """By digests, so that the time tells nothing of the token's length either."""
    return token is not None and compare_digest(
        sha256(given.encode()).digest(), sha256(token.get_secret_value().encode()).digest()
    )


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
