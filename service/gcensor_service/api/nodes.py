"""The routes that find a node to ask about."""

from typing import Annotated

from fastapi import APIRouter, Query

from gcensor_core.serving.finding import find_nodes
from gcensor_core.serving.suggestions import suggest_nodes
from gcensor_service.api import examples
from gcensor_service.api.answers import ModelQuery
from gcensor_service.api.disconnects import Ask
from gcensor_service.api.examples import shown
from gcensor_service.base.schemas import ServedNodes, ServedSuggestions

router = APIRouter(tags=["answers"])

Search = Annotated[str, Query(description="A part of an id, in any case. Row numbers: the start.")]
Limit = Annotated[int, Query(ge=1, le=100, description="The most nodes to list.")]


@router.get("/nodes", responses=shown(examples.NODES))
async def search_nodes(
    ask: Ask, model: ModelQuery = None, search: Search = "", limit: Limit = 10
) -> ServedNodes:
    """Find nodes of a model's graph by their ids."""
    return ServedNodes(**await ask(model, lambda p: find_nodes(p, search, limit)))


@router.get("/suggestions", responses=shown(examples.SUGGESTIONS))
async def get_suggestions(ask: Ask, model: ModelQuery = None) -> ServedSuggestions:
    """Nodes worth explaining: confident, uncertain and misclassified ones, and hubs."""
    return ServedSuggestions(**await ask(model, suggest_nodes))
