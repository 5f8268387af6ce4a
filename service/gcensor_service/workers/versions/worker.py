"""What a Ray worker runs for a version job: make the new bundle, store it and assess it."""

from collections.abc import Iterator

import torch

from gcensor_core import Bundle, GcensorError, Graph, Predictor, apply_model, decide, report_version
from gcensor_core.evaluation.metrics import Metrics
from gcensor_core.serving.loaded import VALIDATION_NODES, LoadedModel
from gcensor_core.training.baselines import OF_SCORES
from gcensor_service.protocol.attempt import require_version
from gcensor_service.protocol.version_plan import FIT, VersionPlan
from gcensor_service.storage.storage import Storage, storage_at
from gcensor_service.workers.assessment import Assessment, importance_of
from gcensor_service.workers.class_mix import describe_split


def run_task(version: str, url: str, job: str, plan: VersionPlan) -> Iterator[Assessment | None]:
    """First None, by which the driver learns that the task has a CPU."""
    require_version(version)
    yield None
    torch.set_num_threads(1)  # a task has one CPU
    yield make_version(storage_at(url), job, plan)


def make_version(storage: Storage, job: str, plan: VersionPlan) -> Assessment:
    """After a crash it keeps the bundle that is stored, which may be registered already."""
    graph = Graph.load(storage.dataset(plan.fingerprint))
    if not storage.has_bundle(job, FIT):
        bundle = _derived(storage, plan, graph)
        with storage.store.writing(f"bundles/{job}/{FIT}") as folder:
            bundle.save(folder)
    return _assess(Predictor(Bundle.load(storage.bundle(job, FIT)), graph), plan)


def _derived(storage: Storage, plan: VersionPlan, graph: Graph) -> Bundle:
    card = plan.card
    if not storage.has_bundle(card.job, card.trial):
        raise GcensorError(f"{plan.parent} was deleted. Make the new version from another one.")
    bundle = Bundle.load(storage.bundle(card.job, card.trial))
    if plan.applies:
        parent = LoadedModel(bundle, Graph.load(storage.dataset(card.fingerprint)))
        bundle = apply_model(parent, graph, plan.dataset)
    if plan.decision is not None:
        bundle = decide(LoadedModel(bundle, graph), plan.decision)
    return bundle


def _baselines(plan: VersionPlan) -> dict[str, Metrics]:
    """A cut alone keeps the test nodes, so the parent's hold where no cut has a part in them."""
    return {
        rival: {name: value for name, value in metrics.items() if name.startswith(OF_SCORES)}
        for rival, metrics in plan.card.baselines.items()
        if not plan.applies
    }


def _assess(model: Predictor, plan: VersionPlan) -> Assessment:
    report, quality = report_version(model), model.quality(nodes=VALIDATION_NODES)
    return Assessment(
        val=model.evaluate("val"),
        test=report.test and report.test | quality.metrics(),
        baselines=_baselines(plan),
        diagnostics=model.diagnose() if report.test_nodes else None,
        quality=quality,
        split=describe_split(model.bundle.split, model.stored_graph, plan.card.seed),
        decision=report.decision,
        drift=report.drift,
        importance=importance_of(model),
        version_warnings=report.warnings,
    )
