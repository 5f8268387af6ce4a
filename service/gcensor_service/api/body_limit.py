"""Refusing a request body that is too large, before it is read or as soon as it proves so."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send


@dataclass(frozen=True)
class BodyLimit:
    app: ASGIApp
    most: int  # bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        announced, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            self._check(announced)
            message = await receive()
            received += len(message.get("body", b""))
            self._check(received)
            return message

        await self.app(scope, counted, send)

    def _check(self, size: int) -> None:
        if size > self.most:  # FastAPI would turn any other kind of error into a 400
            raise HTTPException(
                413,
                f"The request is over the limit of {self.most:,} bytes. Send gzipped text or "
                "Parquet, or raise GCENSOR_MAX_UPLOAD_BYTES.",
            )
