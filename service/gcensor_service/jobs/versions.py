"""A job that makes a new version from a trained one: what to check first, and its results."""

import re
import time
from collections.abc import Callable

from gcensor_core import Graph, Predictor, decide
from gcensor_core.base.errors import InputError
from gcensor_core.serving.applying import moved
from gcensor_core.serving.deciding import class_place
from gcensor_core.spec.spec import NAME_PATTERN, NAME_RULE
from gcensor_service.base.schemas import ComparedResults, Results, VersionRequest
from gcensor_service.comparison.compare import compare
from gcensor_service.comparison.entries import Outline, PlannedCell
from gcensor_service.protocol.version_plan import VersionPlan
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import Version

UNSEEN = "nodes that it never learnt from"  # in place of the name of a split


def plan_version(
    parent: Version,
    model: Predictor,
    request: VersionRequest,
    open_dataset: Callable[[str], tuple[str, Graph]],
    storage: Storage,
) -> VersionPlan:
    """Refuse all that can be refused without scoring the newer graph, then pin that graph."""
    if not re.fullmatch(NAME_PATTERN, parent.name):  # in MLflow a model can be given any name
        cause = f"No version can be registered as {parent.name!r}, so rename it in MLflow."
        raise InputError("model", f"{cause} {NAME_RULE}")
    card, decision = parent.card, request.decision
    dataset, fingerprint = card.dataset, card.fingerprint
    if decision is not None:
        class_place(decision.label, model.bundle.classes, "decision.class")
    if request.dataset is not None:
        dataset, graph = open_dataset(request.dataset)
        moved(model, graph)
        fingerprint = storage.pin(graph)
    elif decision is not None:
        decide(model, decision)
    return VersionPlan(
        name=parent.name,
        parent=str(parent),
        card=card,
        spec=model.bundle.spec.model_dump(mode="json") | {"dataset": dataset},
        applies=request.dataset is not None,
        dataset=dataset,
        fingerprint=fingerprint,
        decision=decision,
        accepted=time.time(),
    )


def as_compared(
    plan: VersionPlan, results: Results, metric: str | None, baseline: str | None
) -> ComparedResults:
    """In the shape of any job's results. No published figure is about such a version."""
    outline = Outline(cells=[PlannedCell(spec=plan.spec, space={})])
    found = compare(outline, results, metric, baseline)
    [standing], [cell] = found.comparison.standings, results.cells
    split = UNSEEN if cell.drift else standing.split
    standings = [standing.model_copy(update={"split": split, "published": []})]
    comparison = found.comparison.model_copy(update={"standings": standings, "shifts": []})
    return found.model_copy(update={"comparison": comparison})
