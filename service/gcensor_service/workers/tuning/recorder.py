"""Follows a job's trials, for the ledger, the API, the log and MLflow."""

import time
from typing import Any

from ray import tune
from ray.tune.experiment import Trial as TuneTrial

from gcensor_service.base.schemas import Trials
from gcensor_service.protocol.attempt import Attempt, DriverProgress
from gcensor_service.protocol.plan import Plan
from gcensor_service.workers.sharing import ClusterShare
from gcensor_service.workers.tuning.crashes import last_report
from gcensor_service.workers.tuning.ledger import Fit, Ledger
from gcensor_service.workers.tuning.messages import Report
from gcensor_service.workers.tuning.runs import Runs

SAVE_SECONDS = 0.5


class Recorder(tune.Callback):
    def __init__(
        self, attempt: Attempt, plan: Plan, ledger: Ledger, runs: Runs, share: ClusterShare
    ) -> None:
        self._attempt, self._plan, self._ledger = attempt, plan, ledger
        self._runs, self._share = runs, share
        self._running: set[str] = set()  # fits report as soon as they have their resources
        self._saved, self._changed, self._progress = 0.0, True, DriverProgress()

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles its callbacks beside the experiment, and ours holds a thread

    def on_trial_start(self, iteration: int, trials: Any, trial: TuneTrial, **info: Any) -> None:
        self._runs.enqueue(self._fit(trial))

    def on_trial_result(
        self, iteration: int, trials: Any, trial: TuneTrial, result: dict[str, Any], **info: Any
    ) -> None:
        fit = self._fit(trial)
        fit.record(Report.from_result(result))
        self._running.add(fit.task.id)
        self._runs.enqueue(fit)

    def on_trial_complete(self, iteration: int, trials: Any, trial: TuneTrial, **info: Any) -> None:
        self._release(self._fit(trial))

    def on_trial_error(self, iteration: int, trials: Any, trial: TuneTrial, **info: Any) -> None:
        fit = self._fit(trial)
        fit.last = last_report(self._ledger.assignment(fit), fit.last, trial.error_file)
        self._release(fit)

    def on_step_end(self, iteration: int, trials: Any, **info: Any) -> None:
        self._share.update(len(self._running), self._ledger.active - self._running)
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """Tell the API what has changed."""
        self._runs.raise_refusal()
        storage, job, fits = self._ledger.storage, self._attempt.job, self._ledger.fits.values()
        progress = DriverProgress(
            trials_done=sum(bool(fit.ended) and not fit.task.final for fit in fits),
            seeds_done=sum(bool(fit.ended) and fit.task.final for fit in fits),
            epochs_done=sum(fit.last.epoch for fit in fits),
            waiting=self._waiting(),
            experiment_id=self._runs.experiment or None,
        )
        if self._changed or progress != self._progress:
            self._attempt.require_current(storage)
            storage.write(job, "trials", self.trials())
            storage.write(job, "tally", progress)
        self._saved, self._changed, self._progress = time.monotonic(), False, progress

    def trials(self) -> Trials:
        fits = self._ledger.fits.values()
        trials, seeds = (
            [fit.describe(self._plan) for fit in fits if fit.task.final == final]
            for final in (False, True)
        )
        return Trials(metric=self._plan.metric, trials=trials, seeds=seeds)

    def _waiting(self) -> str | None:
        ledger = self._ledger
        if not self._running and (ledger.active or ledger.idle):
            return self._share.waiting()
        if self._running and all(ledger.fits[name].last.testing for name in self._running):
            return self._runs.waiting or f"{', '.join(sorted(self._running)[:3])} to be tested"
        return self._runs.waiting

    def _fit(self, trial: TuneTrial) -> Fit:
        """The fit of a trial that has changed."""
        self._changed = True
        return self._ledger.fit_of(trial.config)

    def _release(self, fit: Fit) -> None:
        self._running.discard(fit.task.id)
        error = fit.last.error
        self._ledger.release(fit)
        self._runs.enqueue(fit)
        trial, metric = fit.describe(self._plan), fit.task.metric
        state = trial.state if fit.ended else "will resume, after it stopped"
        outcome = error or f"validation {metric} {trial.val.get(metric, 0):.4f}"
        print(f"{trial.id} {state} at epoch {trial.epoch} {trial.params}: {outcome}", flush=True)
