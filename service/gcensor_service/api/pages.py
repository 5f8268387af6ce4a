"""The page at /, the API's documentation at /docs, and what they load."""

from pathlib import Path

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from gcensor_core.answers.pictures.rings import place_on_rings, ring_radii
from gcensor_core.base.errors import InputError
from gcensor_service.api.access import STATIC

WEB = Path(__file__).parent.parent / "web"
OWN_FILES_ONLY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
NO_MARKUP_FROM_TEXT = "require-trusted-types-for 'script'; trusted-types 'none'"
MOST_DRAWN, MOST_RINGS = 400, 16  # the page draws at most 400 edges, and a ring for each layer
HEADERS = {
    "Cache-Control": "no-cache",  # or an upgrade would leave old and new modules mixed
    "Content-Security-Policy": OWN_FILES_ONLY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class PageFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


async def home(request: Request) -> Response:
    policy = {"Content-Security-Policy": f"{OWN_FILES_ONLY}; {NO_MARKUP_FROM_TEXT}"}
    return FileResponse(WEB / "index.html", headers=HEADERS | policy)


async def docs(request: Request) -> Response:
    return FileResponse(WEB / "docs.html", headers=HEADERS)


async def layout(request: Request) -> Response:
    """Where the page draws a tree. Node 0 is the root, and `parents` lists those of 1, 2, ..."""
    listed = request.query_params.get("parents", "")
    parents, hops = dict[int, int](), {0: 0}
    for node, text in enumerate(listed.split(",") if listed else [], 1):
        parent = int(text) if text.isdecimal() and len(text) < 10 else -1
        if node > MOST_DRAWN or parent not in hops or hops[parent] == MOST_RINGS:
            tree = f"at most {MOST_DRAWN} nodes and {MOST_RINGS} rings"
            raise InputError("parents", f"Give each node an earlier one as its parent, for {tree}.")
        parents[node], hops[node] = parent, hops[parent] + 1
    places = place_on_rings(0, parents, hops)
    points = [(places[node].real, places[node].imag) for node in hops]
    return JSONResponse({"places": points, "rings": ring_radii(max(hops.values()))})


def install(app: FastAPI) -> None:
    app.add_route("/", home, include_in_schema=False)
    app.add_route("/docs", docs, include_in_schema=False)
    app.add_route("/layout", layout, include_in_schema=False)
    app.mount(STATIC, PageFiles(directory=WEB / "static"))
