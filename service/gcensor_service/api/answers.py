"""The routes /predict and /explain."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query
from pydantic import Field

from gcensor_core.answers import NewNode, NodeId
from gcensor_core.config import Config
from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.api.services import Use
from gcensor_service.schemas import ServedExplanation, ServedPrediction, ServedPredictions

router = APIRouter(tags=["answers"])

WHICH_MODEL = "`name`, `name@alias` or `name/version`. Optional while there is only one name."
ModelQuery = Annotated[str | None, Query(description=WHICH_MODEL)]
NodePath = Annotated[str, Path(description="The node's id. It may contain `/`.", examples=["42"])]
Threshold = Annotated[float, Field(ge=0, le=1, description="For the positive view.")]
Top = Annotated[int | None, Field(ge=0, description="List only this many edges.")]
Format = Literal["json"]


class WhatIf(Config):
    """Changes last for this request only, and edges count in both directions."""

    model: str | None = Field(None, description=WHICH_MODEL, examples=["citations"])
    remove_edges: list[tuple[NodeId, NodeId]] = Field([], examples=[[["7", "42"]]])
    add_edges: list[tuple[NodeId, NodeId]] = Field([], examples=[[["draft", "42"]]])
    """They bypass the fan-out, and may name new nodes."""
    new_nodes: list[NewNode] = Field([], examples=[[{"id": "draft", "features": {"17": 1}}]])

    @property
    def changes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in WhatIf.model_fields if name != "model"}


class PredictRequest(WhatIf):
    nodes: list[NodeId] = Field(min_length=1, examples=[["42"]])


class ExplainRequest(WhatIf):
    node: NodeId = Field(examples=["42"])
    threshold: Threshold | None = None
    """Here or in the query, as is `top`."""
    top: Top = None


@router.get("/predict/{node:path}", responses=shown(examples.PREDICTION))
def predict_node(node: NodePath, use: Use, model: ModelQuery = None) -> ServedPrediction:
    version, predictor = use.serving.predictor(model)
    return ServedPrediction(model=version, **dict(predictor.predict_one(node)))


@router.post("/predict", responses=shown(examples.PREDICTIONS))
def predict(request: PredictRequest, use: Use) -> ServedPredictions:
    """Score several nodes, and ask what would happen in a changed graph."""
    version, predictor = use.serving.predictor(request.model)
    answer = predictor.predict(request.nodes, **request.changes)
    return ServedPredictions(model=version, **dict(answer))


@router.get("/explain/{node:path}", responses=shown(examples.EXPLANATION))
def explain(
    node: NodePath,
    use: Use,
    model: ModelQuery = None,
    threshold: Threshold = 0.5,
    top: Top = None,
    format: Format = "json",
) -> ServedExplanation:
    """Each nearby edge's causal probability, and the positive and negative views."""
    version, predictor = use.serving.predictor(model)
    return ServedExplanation(model=version, **dict(predictor.explain(node, threshold, top)))


@router.post("/explain", responses=shown(examples.EXPLANATION))
def explain_what_if(
    request: ExplainRequest,
    use: Use,
    threshold: Threshold = 0.5,
    top: Top = None,
    format: Format = "json",
) -> ServedExplanation:
    """Explain a new node, or a stored one in a changed graph."""
    version, predictor = use.serving.predictor(request.model)
    threshold = threshold if request.threshold is None else request.threshold
    top = top if request.top is None else request.top
    answer = predictor.explain(request.node, threshold, top, **request.changes)
    return ServedExplanation(model=version, **dict(answer))
