"""The routes /predict and /explain."""

import re
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BeforeValidator, Field
from starlette.convertors import PathConvertor, register_url_convertor

from gcensor_core.answers.pictures.page import POLICY
from gcensor_core.answers.results import NewEdge, NewNode, NodeId, PictureFormat, as_new_edge
from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_service.api import examples
from gcensor_service.api.disconnects import Ask, while_connected
from gcensor_service.api.examples import shown
from gcensor_service.api.services import Services, Use
from gcensor_service.base.schemas import ServedExplanation, ServedPrediction, ServedPredictions


class AnyText(PathConvertor):
    """Like `path`, but it also matches line breaks, which an id may hold."""

    regex = "(?s:.*)"


register_url_convertor("text", AnyText())
router = APIRouter(tags=["answers"])

WHICH_MODEL = "`name`, `name@alias` or `name/version`. Optional while there is only one name."
ModelQuery = Annotated[str | None, Query(description=WHICH_MODEL)]
NodePath = Annotated[str, Path(description="The node's id, percent-encoded.", examples=["42"])]
Threshold = Annotated[float, Field(ge=0, le=1, description="For the positive view.")]
Top = Annotated[int | None, Field(ge=0, description="List only this many edges.")]
WITH_REASONS = "Add what each column contributes, a counterfactual and a summary."
WithReasons = Annotated[bool, Field(description=WITH_REASONS)]
Format = Annotated[
    Literal["json", PictureFormat] | None,
    Query(description="By default `json`, or `html` where Accept prefers it, as in a browser."),
]
PICTURES = {"svg": "image/svg+xml", "html": "text/html", "graphml": "application/graphml+xml"}
EXPLAINED: dict[str, Any] = {
    "response_model": ServedExplanation,
    "responses": shown(examples.EXPLANATION, also=list(PICTURES.values())),
}
QUICK_EDGES = 5000  # drawing cannot be interrupted, so a longer list goes straight to the slow lane
MAX_NODES, MAX_EDGES, MAX_NEW_NODES = 10_000, 10_000, 1000
Edges = Annotated[list[tuple[NodeId, NodeId]], Field(max_length=MAX_EDGES)]
PairOrEdge = BeforeValidator(as_new_edge, json_schema_input_type=tuple[NodeId, NodeId] | NewEdge)
NewEdges = Annotated[list[Annotated[NewEdge, PairOrEdge]], Field(max_length=MAX_EDGES)]
NewNodes = Annotated[list[NewNode], Field(max_length=MAX_NEW_NODES)]


class Changes(Config):
    """Changes last for this request only."""

    model: str | None = Field(None, description=WHICH_MODEL, examples=["citations"])
    remove_edges: Edges = Field([], examples=[[["7", "42"]]])
    """Pairs of ids, in either order. Every edge between the two nodes is removed."""
    add_edges: NewEdges = Field([], examples=[[["draft", "42"]]])
    """Pairs of ids, or objects that can add a type, a time and columns. They may name new nodes."""
    new_nodes: NewNodes = Field([], examples=[[{"id": "draft", "features": {"17": 1}}]])

    @property
    def changes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Changes.model_fields if name != "model"}


class PredictRequest(Changes):
    nodes: list[NodeId] = Field(min_length=1, max_length=MAX_NODES, examples=[["42"]])
    """For more, use POST /models/{name}/batch."""


class ExplainRequest(Changes):
    node: NodeId = Field(examples=["42"])
    threshold: Threshold | None = None
    """Here or in the query, as are `top` and `reasons`."""
    top: Top = None
    reasons: WithReasons | None = None


@router.get("/predict/{node:text}", responses=shown(examples.PREDICTION))
async def predict_node(node: NodePath, ask: Ask, model: ModelQuery = None) -> ServedPrediction:
    return ServedPrediction(**await ask(model, lambda p: p.predict_one(node)))


@router.post("/predict", responses=shown(examples.PREDICTIONS))
async def predict(request: PredictRequest, ask: Ask) -> ServedPredictions:
    """Score several nodes, and ask what would happen in a changed graph."""
    answer = await ask(request.model, lambda p: p.predict(request.nodes, **request.changes))
    return ServedPredictions(**answer)


@router.get("/explain/{node:text}", **EXPLAINED)
async def explain(
    node: NodePath,
    ask: Ask,
    use: Use,
    http: Request,
    model: ModelQuery = None,
    threshold: Threshold = 0.5,
    top: Top = None,
    reasons: WithReasons = False,
    format: Format = None,
) -> Response:
    """Each nearby edge's causal probability, and the positive and negative views."""
    answer = await ask(model, lambda p: p.explain(node, threshold, top, reasons=reasons))
    return await _deliver(ServedExplanation(**answer), format, http, use)


@router.post("/explain", **EXPLAINED)
async def explain_what_if(
    request: ExplainRequest,
    ask: Ask,
    use: Use,
    http: Request,
    threshold: Threshold = 0.5,
    top: Top = None,
    reasons: WithReasons = False,
    format: Format = None,
) -> Response:
    """Explain a new node, or a stored one in a changed graph."""
    for name, value in (("threshold", threshold), ("top", top), ("reasons", reasons)):
        if name in http.query_params and getattr(request, name) not in (None, value):
            raise InputError(name, "The query and the body give different values. Give it once.")
    threshold = threshold if request.threshold is None else request.threshold
    top = top if request.top is None else request.top
    reasons = reasons if request.reasons is None else request.reasons
    answer = await ask(
        request.model,
        lambda p: p.explain(request.node, threshold, top, reasons=reasons, **request.changes),
    )
    return await _deliver(ServedExplanation(**answer), format, http, use)


async def _deliver(
    answer: ServedExplanation, format: Format, http: Request, use: Services
) -> Response:
    format, headers = format or _preferred(http), {"Vary": "Accept"}
    if format == "json":
        return Response(answer.model_dump_json(), 200, headers, "application/json")
    node, mark = re.sub(r"[^\w-]+", "_", answer.node)[:50], "-what-if" * bool(answer.what_if)
    name = f"node-{node}{mark}.{format}"
    plain = name.encode("ascii", "replace").decode().replace("?", "_")
    place = "attachment" if format == "graphml" else "inline"
    headers |= {
        "Content-Disposition": f"{place}; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "Content-Security-Policy": POLICY,
        "X-Content-Type-Options": "nosniff",
    }
    scheduler = use.serving.scheduler
    run = scheduler.run_slow if len(answer.edges) > QUICK_EDGES else scheduler.run
    picture = await while_connected(http, run(partial(answer.render, format)))
    return Response(picture, 200, headers, PICTURES[format])


def _preferred(request: Request) -> Literal["json", "html"]:
    """HTML only where Accept names it, and ranks it above JSON."""
    weights = {}
    for item in request.headers.get("accept", "").lower().split(","):
        weight = re.search(r";\s*q=([01]?\.\d+|[01])", item)
        weights[item.partition(";")[0].strip()] = float(weight[1]) if weight else 1
    kinds = ("application/json", "application/*", "*/*")
    for_json = next((weights[kind] for kind in kinds if kind in weights), 0)
    return "html" if weights.get("text/html", 0) > for_json else "json"
