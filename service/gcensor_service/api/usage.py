"""The route /storage."""

from fastapi import APIRouter

from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.api.paging import Paged
from gcensor_service.api.services import Use
from gcensor_service.base.schemas import Usage

router = APIRouter(tags=["storage"])


@router.get("/storage", responses=shown(examples.USAGE))
def get_storage(use: Use, page: Paged) -> Usage:
    """What takes the space, by dataset, model and job."""
    return use.usage.measure(page)
