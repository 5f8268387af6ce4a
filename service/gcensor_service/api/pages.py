"""The page at /, the API's documentation at /docs, and the files that they load."""

from pathlib import Path

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from gcensor_service.api.access import STATIC

WEB = Path(__file__).parent.parent / "web"
OWN_FILES_ONLY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
NO_MARKUP_FROM_TEXT = "require-trusted-types-for 'script'; trusted-types 'none'"
HEADERS = {
    "Cache-Control": "no-cache",  # or an upgrade would leave old and new modules mixed
    "Content-Security-Policy": OWN_FILES_ONLY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


async def home(request: Request) -> Response:
    policy = {"Content-Security-Policy": f"{OWN_FILES_ONLY}; {NO_MARKUP_FROM_TEXT}"}
    return FileResponse(WEB / "index.html", headers=HEADERS | policy)


async def docs(request: Request) -> Response:
    return FileResponse(WEB / "docs.html", headers=HEADERS)


def install(app: FastAPI) -> None:
    app.add_route("/", home, include_in_schema=False)
    app.add_route("/docs", docs, include_in_schema=False)
    app.mount(STATIC, Files(directory=WEB / "static"))
