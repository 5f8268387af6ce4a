"""One attempt at a job, started by the Ray Jobs API: run Tune, then publish."""

import logging
import os
from tempfile import TemporaryDirectory
from typing import Any

import optuna
import ray
from ray import tune

from gcensor_core.base.errors import GcensorError
from gcensor_core.spec.resources import MAX_PARALLEL, Resources
from gcensor_service.base.schemas import Results
from gcensor_service.protocol.attempt import Attempt, drive, our_version
from gcensor_service.protocol.plan import Plan
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.tracking import Tracking
from gcensor_service.workers.plots.sensitivity import sensitivity_figures
from gcensor_service.workers.sharing import ClusterShare
from gcensor_service.workers.tuning.ledger import Ledger
from gcensor_service.workers.tuning.messages import FitContext
from gcensor_service.workers.tuning.pruning import StudyPruner, rungs
from gcensor_service.workers.tuning.publish import publish
from gcensor_service.workers.tuning.recorder import Recorder
from gcensor_service.workers.tuning.runs import Runs
from gcensor_service.workers.tuning.searcher import JobSearcher
from gcensor_service.workers.tuning.trial import run_trial
from gcensor_service.workers.tuning.tune_patches import free_idle_actors, survive_evictions


def run_job(attempt: Attempt, storage: Storage) -> None:
    job, tracking = attempt.job, Tracking(attempt.mlflow_uri)
    plan = storage.require(job, "plan", Plan)
    context = FitContext(
        version=our_version(),
        storage=storage.url,
        origin=attempt.origin,
        checkpoint_seconds=attempt.checkpoint_seconds,
        rungs=rungs(plan.search.min_epochs),
    )
    ledger, runs = Ledger(job, context, storage), Runs(tracking, attempt, plan)
    for fit in ledger.fits.values():
        runs.enqueue(fit)
    share = ClusterShare(job, plan.spec.resources, attempt.autoscaling)
    recorder = Recorder(attempt, plan, ledger, runs, share)
    _tune(plan, ledger, share, recorder)
    while not runs.flushed(1):
        recorder.save()

    def finish() -> Results:
        recorder.save()
        attempt.require_current(storage)
        results = publish(job, plan, ledger, runs)
        storage.write(job, "results", results)
        tracking.attach(runs.parent, "results.json", results.model_dump_json(indent=2))
        for name, figure in sensitivity_figures(plan, results, recorder.trials()):
            tracking.draw(runs.parent, f"sensitivity/{name}.png", figure)
        return results

    cells = runs.retrying(finish, recorder.save).cells
    if not any(cell.model for cell in cells):
        raise GcensorError(f"No fit succeeded. {cells[0].error}")
    runs.retrying(lambda: tracking.close_job(runs.experiment, job, "FINISHED"), recorder.save)


def _tune(plan: Plan, ledger: Ledger, share: ClusterShare, recorder: Recorder) -> None:
    # Joins the cluster that runs this job; it never starts one. Without the variable, Ray Train
    # looks for a cluster among the machine's processes, and gives up if it finds two.
    ours = {"RAY_ADDRESS": os.environ["RAY_ADDRESS"]}
    ray.init(address="auto", runtime_env={"env_vars": ours})
    survive_evictions()
    free_idle_actors(share.must_yield)
    with TemporaryDirectory(prefix="gcensor-tune-") as unused:
        tune.Tuner(
            _trainable(plan.spec.resources),
            tune_config=tune.TuneConfig(
                search_alg=JobSearcher(plan, ledger, share.most_at_once, share.must_yield),
                scheduler=StudyPruner(plan.search.min_epochs, ledger),
                num_samples=-1,  # the searcher says when it is done
                max_concurrent_trials=MAX_PARALLEL,  # and how many run at once
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="tune", storage_path=unused, callbacks=[recorder], verbose=0
            ),
        ).fit()


def _trainable(needs: Resources) -> Any:
    if needs.workers == 1:
        return tune.with_resources(run_trial, {"cpu": needs.cpus, "gpu": needs.gpus})
    from gcensor_service.workers.tuning.workers import RELAY_NEEDS, run_on_workers

    return tune.with_resources(run_on_workers, tune.PlacementGroupFactory([RELAY_NEEDS]))


def main() -> None:
    os.environ["TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"] = "1"  # MLflow has the curves
    os.environ["TUNE_DISABLE_STRICT_METRIC_CHECKING"] = "1"  # we read the reports ourselves
    os.environ["RAY_AIR_NEW_OUTPUT"] = "0"  # its banner would announce endless trials
    # We retry, and look first whether the call took effect. MLflow's client would not.
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    logging.getLogger("ray.tune.search.searcher").setLevel(logging.ERROR)  # ours saves no state
    logging.getLogger("ray.tune.analysis").setLevel(logging.ERROR)  # nor are there result files
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    drive(run_job)


if __name__ == "__main__":
    main()
