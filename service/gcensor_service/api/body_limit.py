"""Refusing a body that is too large as soon as it proves so, and one too deep before parsing."""

import json
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gcensor_core.base.errors import InputError
from gcensor_service.base.nesting import check_json
from gcensor_service.base.settings import Settings

LESS_UPLOAD = "Send gzipped text or Parquet, or raise GCENSOR_MAX_UPLOAD_BYTES."
LESS_JSON = "Split it into several requests, or raise GCENSOR_MAX_JSON_BYTES."


@dataclass(frozen=True)
class BodyLimit:
    """It raises HTTPException, because FastAPI would turn any other error into a 400."""

    app: ASGIApp
    settings: Settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        multipart = headers.get("content-type", "").lower().startswith("multipart/form-data")
        upload = multipart and scope["path"] == "/datasets"  # the only body that goes to disk
        announced, received, body = int(headers.get("content-length", 0)), 0, bytearray()

        async def checked() -> Message:
            nonlocal received
            self._check_size(announced, upload)
            message = await receive()
            received += len(chunk := message.get("body", b""))
            self._check_size(received, upload)
            if not upload and message["type"] == "http.request":
                body.extend(chunk)
                if not message.get("more_body"):
                    _check_depth(bytes(body))
            return message

        await self.app(scope, checked, send)

    def _check_size(self, size: int, upload: bool) -> None:
        most = self.settings.max_upload_bytes if upload else self.settings.max_json_bytes
        if size > most:
            cure = LESS_UPLOAD if upload else LESS_JSON
            raise HTTPException(413, f"The request is over the limit of {most:,} bytes. {cure}")


def _check_depth(body: bytes) -> None:
    try:  # decoded as the parser will, which also takes UTF-16
        check_json(body.decode(json.detect_encoding(body), "replace"), "body")
    except InputError as error:
        raise HTTPException(422, str(error)) from None
