"""The routes for a trained model's later life: new versions, cuts and comparisons."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from gcensor_core import Predictor, compare_models, top_unlabelled, trade_off
from gcensor_core.base.errors import InputError
from gcensor_core.serving.ranking import MOST_NODES
from gcensor_service.api import lifecycle_examples as examples
from gcensor_service.api.disconnects import while_connected
from gcensor_service.api.examples import shown
from gcensor_service.api.jobs import IdempotencyKey
from gcensor_service.api.models import AnyVersion
from gcensor_service.api.services import Use
from gcensor_service.base.schemas import (
    Job,
    ServedComparison,
    ServedTopNodes,
    ServedTradeOff,
    VersionRequest,
)
from gcensor_service.jobs.versions import plan_version

router = APIRouter(tags=["models"])

Class = Annotated[
    str | None,
    Query(alias="class", description="By default that of the model's cut, or else the rarest."),
]
Count = Annotated[int, Query(ge=1, le=MOST_NODES, description="The most nodes to list.")]
Pair = Annotated[
    str, Query(description="The champion and the challenger, as in `accounts/1,accounts/2`.")
]
OnDataset = Annotated[
    str | None,
    Query(description="An upload, or the dataset of either. By default the challenger's."),
]
Metric = Annotated[
    str | None, Query(description="For the verdict. By default the challenger's `train.monitor`.")
]


@router.post(
    "/models/{name:path}/versions", status_code=202, responses=shown(examples.VERSION_JOB, 202)
)
async def make_version(
    name: AnyVersion,
    wanted: Annotated[VersionRequest, Body(openapi_examples=examples.VERSION_REQUESTS)],
    use: Use,
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queue a job that registers the same weights on a newer dataset, with a cut, or both.

    Unless the name has the alias `champion`, the new version becomes the one that it serves.
    """
    parent = await run_in_threadpool(use.registry.resolve, name)
    plan = await use.serving.slowly(
        lambda model: plan_version(parent, model, wanted, use.datasets.open, use.storage), parent
    )
    job = await run_in_threadpool(use.jobs.submit_version, name, wanted, plan, idempotency_key)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


@router.get("/models/{name:path}/trade-off", responses=shown(examples.TRADE_OFF))
async def get_trade_off(
    name: AnyVersion, request: Request, use: Use, label: Class = None
) -> ServedTradeOff:
    """What each threshold for one class would do on the validation nodes."""
    version = await use.serving.resolve(name)
    work = use.serving.slowly(lambda model: trade_off(model, label), version)
    return ServedTradeOff(**dict(await while_connected(request, work)), model=str(version))


@router.get("/models/{name:path}/top", responses=shown(examples.TOP_NODES))
async def get_top_nodes(
    name: AnyVersion, request: Request, use: Use, label: Class = None, count: Count = 20
) -> ServedTopNodes:
    """The nodes without a label that most probably are of one class."""
    version = await use.serving.resolve(name)
    work = use.serving.slowly(lambda model: top_unlabelled(model, label, count), version)
    return ServedTopNodes(**dict(await while_connected(request, work)), model=str(version))


@router.get("/comparisons", responses=shown(examples.COMPARISON))
async def compare_versions(
    models: Pair, request: Request, use: Use, dataset: OnDataset = None, metric: Metric = None
) -> ServedComparison:
    """Two versions on one graph, and on the nodes that neither trained or validated on."""
    names = [name.strip() for name in models.split(",")]
    if len(names) != 2 or not all(names):
        cure = "Name the champion and then the challenger, as in accounts/1,accounts/2."
        raise InputError("models", f"A comparison takes two models. {cure}")
    champion, challenger = [await use.serving.resolve(name) for name in names]

    def compare(first: Predictor, second: Predictor) -> ServedComparison:
        pinned, graph = challenger.card.dataset, None
        if dataset:  # a reader may ask, and must not start a download
            theirs = {side.card.dataset: side.card.fingerprint for side in (champion, challenger)}
            pinned, graph = use.datasets.open(dataset, only=theirs)
        found = dict(compare_models(first, second, graph, metric or None))
        sides = {"champion": str(champion), "challenger": str(challenger)}
        return ServedComparison(**found, **sides, dataset=pinned)

    return await while_connected(request, use.serving.slowly(compare, champion, challenger))
