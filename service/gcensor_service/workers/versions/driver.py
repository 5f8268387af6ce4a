"""A version job's driver: have a Ray task make the version, then record and register it."""

import os
from collections.abc import Callable
from typing import Any, cast

import ray

from gcensor_core.base.errors import GcensorError
from gcensor_core.spec.resources import Resources
from gcensor_service.protocol.attempt import Attempt, DriverProgress, drive, our_version
from gcensor_service.protocol.version_plan import VersionPlan
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.tracking import Tracking
from gcensor_service.workers.assessment import Assessment
from gcensor_service.workers.outages import MlflowCaller
from gcensor_service.workers.sharing import ClusterShare
from gcensor_service.workers.versions.publish import publish
from gcensor_service.workers.versions.worker import run_task

POLL_SECONDS = 0.2


def run_version(attempt: Attempt, storage: Storage) -> None:
    job, plan = attempt.job, storage.require(attempt.job, "order", VersionPlan)
    mlflow = MlflowCaller(Tracking(attempt.mlflow_uri))

    def tell(waiting: str | None, experiment: str | None = None) -> None:
        storage.write(job, "tally", DriverProgress(waiting=waiting, experiment_id=experiment))

    def finish() -> str:
        attempt.require_current(storage)
        experiment = mlflow.tracking.experiment(plan.name)
        tell(None, experiment)
        return publish(attempt, plan, found, storage, experiment)

    found = _on_a_worker(job, plan, storage, tell)
    model = mlflow.retrying(finish, lambda: tell(mlflow.waiting))
    print(f"Registered {model}, from {plan.parent}, on {plan.dataset}.", flush=True)


def _on_a_worker(
    job: str, plan: VersionPlan, storage: Storage, tell: Callable[[str | None], None]
) -> Assessment:
    ray.init(address="auto")  # joins the cluster that runs this job; it never starts one
    tell("a free CPU")
    share = ClusterShare(job, Resources(), autoscaling=False)
    task: Any = ray.remote(run_task).remote(our_version(), storage.url, job, plan)
    while not ray.wait([task], timeout=POLL_SECONDS)[0]:
        share.update(0, [job])
    try:
        ray.get(next(task))
        tell(None)
        while not ray.wait([task], timeout=POLL_SECONDS)[0]:
            share.update(1, [])
        return cast(Assessment, ray.get(next(task)))
    except ray.exceptions.RayTaskError as error:
        raise error.cause if isinstance(error.cause, GcensorError) else error from None


if __name__ == "__main__":
    # We retry, and look first whether the call took effect. MLflow's client would not.
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    drive(run_version)
