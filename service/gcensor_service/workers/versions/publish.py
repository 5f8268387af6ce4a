"""From an assessed bundle to its MLflow run, its registered version and its job's results."""

import time

from gcensor_core import Bundle
from gcensor_service.base.schemas import CellResult, Results, summarise, summarise_each
from gcensor_service.protocol.attempt import Attempt
from gcensor_service.protocol.version_plan import FIT, VersionPlan
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import Card, Registry
from gcensor_service.tracking.tracking import STATE_TAG, Tracking, metrics_at
from gcensor_service.workers.assessment import Assessment
from gcensor_service.workers.run_files import METRIC_TAG, WARNINGS_TAG, attach_assessment


def publish(
    attempt: Attempt, plan: VersionPlan, found: Assessment, storage: Storage, experiment: str
) -> str:
    """`name/version`. However often it is repeated, there is one run and one version."""
    card = _card(attempt.job, plan, found)
    run = _record_run(attempt, plan, found, storage, experiment)
    found.store_details(storage, attempt.job, FIT)
    model = Registry(attempt.mlflow_uri).register(plan.name, run, card, storage)
    cell = CellResult(
        params={},
        state="succeeded",
        error=None,
        seeds=[card.seed],
        best_params={},
        chosen=card.chosen,
        warnings=card.warnings,
        val=summarise([found.val]),
        test=summarise([found.test]),
        baselines=summarise_each([found.baselines]),
        splits=[found.split] if found.split else [],
        model=model,
        decision=found.decision,
        drift=found.drift,
    )
    storage.write(attempt.job, "results", Results(metric=card.metric, cells=[cell]))
    return model


def _card(job: str, plan: VersionPlan, found: Assessment) -> Card:
    measured = ("val", "test", "baselines", "quality", "decision")
    own = {
        "job": job,
        "trial": FIT,
        "best_of_job": True,
        "parent": plan.parent,
        "dataset": plan.dataset,
        "fingerprint": plan.fingerprint,
        "warnings": found.warnings(plan.card.metric),
    }
    return plan.card.model_copy(update=own | {name: getattr(found, name) for name in measured})


def _record_run(
    attempt: Attempt, plan: VersionPlan, found: Assessment, storage: Storage, experiment: str
) -> str:
    tracking, metric = Tracking(attempt.mlflow_uri), plan.card.metric
    jobs, title = (attempt.job, *attempt.continues), f"{plan.parent} on {plan.dataset}"
    tags = {"gcensor.kind": "version", "gcensor.parent": plan.parent, METRIC_TAG: metric}
    spec = Bundle.load(storage.bundle(attempt.job, FIT)).spec
    pinned = {plan.dataset: plan.fingerprint}
    run = tracking.open_run(experiment, jobs, FIT, title, spec, pinned, tags, plan.accepted)
    if not run.closed:
        attach_assessment(tracking, run.id, found, title)
        tags, now = {STATE_TAG: "succeeded"}, time.time()
        if warnings := found.warnings(metric):
            tags[WARNINGS_TAG] = " ".join(warnings)[:4000]
        tracking.end_run(
            run.id, "FINISHED", tags, now, metrics_at(found.run_metrics(metric), 0, now)
        )
    return run.id
