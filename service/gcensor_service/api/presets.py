"""The route /presets."""

from fastapi import APIRouter

from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.base.schemas import Presets
from gcensor_service.presets import presets

router = APIRouter(tags=["jobs"])


@router.get("/presets", responses=shown(examples.PRESETS))
def list_presets() -> Presets:
    """Specs to start from. Change a preset's `dataset`, and POST it to /jobs as YAML."""
    return presets()
