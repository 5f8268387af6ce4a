"""Who may ask what: Host, Origin and token, checked before routing and before any body is read.

The API and MLflow share this rule. Each says which of its routes only read, and how it refuses.
"""

import re
from abc import ABC, abstractmethod
from hashlib import sha256
from hmac import compare_digest

from pydantic import SecretStr
from starlette.datastructures import Headers, QueryParams
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gcensor_service.base.settings import Settings, host_name, is_loopback


class Guard(ABC):
    probes: tuple[str, ...]  # a container's probe has no token, and names the pod's address
    how_to_send_token: str
    what_readers_may_do: str

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._hosts = app, settings.host_names
        self._token, self._read_token = settings.token, settings.read_token

    @abstractmethod
    def reads(self, method: str, path: str, query: QueryParams) -> bool:
        """Whether the read-only token is enough."""

    @abstractmethod
    def refuse(self, status: int, message: str) -> Response: ...

    def is_public(self, path: str) -> bool:
        return path in self.probes

    def token_in(self, authorization: str) -> str:
        bearer = re.fullmatch(r"(?i)bearer +(\S+)", authorization)
        return bearer[1] if bearer else ""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        method = scope.get("method", "")  # a WebSocket has none, and so counts as a write
        path, headers = scope["path"], Headers(scope=scope)
        host, looks = headers.get("host", "").lower(), method in ("GET", "HEAD")
        name = host_name(host)
        if not (is_loopback(name) or name in self._hosts or (looks and path in self.probes)):
            cure = "Use localhost, or add the name to GCENSOR_ALLOWED_HOSTS."
            return self.refuse(403, f"The Host {host!r} is not a name of this service. {cure}")
        for origin in headers.getlist("origin"):
            if origin.lower() not in (f"http://{host}", f"https://{host}"):
                cure = "Use the service's own pages. A proxy must pass the Host header on."
                return self.refuse(403, f"The Origin {origin!r} is another site. {cure}")
        if not (self._token or self._read_token) or (looks and self.is_public(path)):
            return None

        given = self.token_in(headers.get("authorization", ""))
        may_write, may_read = _matches(given, self._token), _matches(given, self._read_token)
        if may_read and not self.reads(method, path, QueryParams(scope["query_string"])):
            limit = f"This token may only {self.what_readers_may_do}."
            return self.refuse(403, f"{limit} Use the other one.")
        if may_write or may_read:
            return None
        cause = "The token is wrong." if given else "This service needs a token."
        return self.refuse(401, f"{cause} {self.how_to_send_token}")


def _matches(given: str, token: SecretStr | None) -> bool:
    """By digests, so that the time tells nothing of the token's length either."""
    return token is not None and compare_digest(
        sha256(given.encode()).digest(), sha256(token.get_secret_value().encode()).digest()
    )
