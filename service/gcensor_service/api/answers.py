"""The routes /predict and /explain."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query
from pydantic import BeforeValidator, Field

from gcensor_core.config import Config
from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.api.services import Use
from gcensor_service.schemas import ServedExplanation, ServedPrediction, ServedPredictions

router = APIRouter(tags=["answers"])

WHICH_MODEL = "`name`, `name@alias` or `name/version`. Optional while there is only one name."
ModelQuery = Annotated[str | None, Query(description=WHICH_MODEL)]
NodePath = Annotated[str, Path(description="The node's id. It may contain `/`.", examples=["42"])]


def _as_text(node: object) -> object:
    """A whole number stands for its digits."""
    return str(node) if type(node) is int else node


Node = Annotated[str, BeforeValidator(_as_text)]


class PredictRequest(Config):
    model: str | None = Field(None, description=WHICH_MODEL, examples=["citations"])
    nodes: list[Node] = Field(min_length=1, examples=[["42"]])
    remove_edges: list[tuple[Node, Node]] = Field([], examples=[[["7", "42"]]])
    """Gone in both directions, for this request only."""


@router.get("/predict/{node:path}", responses=shown(examples.PREDICTION))
def predict_node(node: NodePath, use: Use, model: ModelQuery = None) -> ServedPrediction:
    version, predictor = use.serving.predictor(model)
    return ServedPrediction(model=version, **dict(predictor.predict_one(node)))


@router.post("/predict", responses=shown(examples.PREDICTIONS))
def predict(request: PredictRequest, use: Use) -> ServedPredictions:
    """Score several nodes, and ask what would happen without some edges."""
    version, predictor = use.serving.predictor(request.model)
    answer = predictor.predict(request.nodes, request.remove_edges)
    return ServedPredictions(model=version, **dict(answer))


@router.get("/explain/{node:path}", responses=shown(examples.EXPLANATION))
def explain(
    node: NodePath,
    use: Use,
    model: ModelQuery = None,
    threshold: Annotated[float, Query(ge=0, le=1, description="For the positive view.")] = 0.5,
    top: Annotated[int | None, Query(ge=0, description="List only this many edges.")] = None,
    format: Literal["json"] = "json",
) -> ServedExplanation:
    """Each nearby edge's causal probability, and the positive and negative views."""
    version, predictor = use.serving.predictor(model)
    return ServedExplanation(model=version, **dict(predictor.explain(node, threshold, top)))
