"""A job's fits, kept in storage, so that a later driver carries on where this one stops.

Tune's own snapshots are pickles, lag by seconds, and can replace a trial under a new id.
"""

import time
from typing import Any

from pydantic import BaseModel, Field

from gcensor_service.base.schemas import Trial
from gcensor_service.protocol.plan import Plan
from gcensor_service.storage.storage import Storage, scratch_key, stored_keys
from gcensor_service.workers.tuning.messages import Assignment, FitContext, FitTask, Report, Step

TRIES = 3  # in a row, without getting further


class Fit(BaseModel):
    model_config = stored_keys(crashes="mishaps", crash_epoch="mishap_epoch")

    task: FitTask
    number: int  # in the order of issue
    job: str  # that last issued it
    started: float = Field(default_factory=time.time)
    ended: float | None = None
    last: Report = Report()
    steps: list[Step] = []
    crashes: int = 0
    crash_epoch: int = 0  # the latest epoch in which it crashed

    def record(self, report: Report) -> None:
        if report.steps:
            self.steps[report.epoch - len(report.steps) :] = report.steps
        self.last = report.model_copy(update={"steps": []})

    def describe(self, plan: Plan) -> Trial:
        task, last = self.task, self.last
        outcome = "failed" if last.error else "succeeded" if last.finished else "pruned"
        return Trial.model_validate(
            {
                "state": outcome if self.ended else "running",
                "testing": last.testing and not self.ended,
                "epochs": (last.settled or {}).get("train.epochs", task.epochs),
                "params": plan.cells[task.cell].params | task.chosen,
                **task.model_dump(include={"id", "cell", "seed"}),
                **last.model_dump(include={"epoch", "val", "device", "error", "failure"}),
            }
        )


class Ledger:
    """A fit is stored before it starts and when it ends. Its checkpoint holds what lies between."""

    def __init__(self, job: str, context: FitContext, storage: Storage) -> None:
        self._job, self.context, self.storage = job, context, storage
        self._key = f"{scratch_key(context.origin)}/fits"
        names = storage.store.names(self._key)
        stored = filter(None, (storage.get(f"{self._key}/{name}", "fit", Fit) for name in names))
        self.fits = {fit.task.id: fit for fit in sorted(stored, key=lambda fit: fit.number)}
        self._published = f"{scratch_key(context.origin)}/published"
        published = storage.store.names(self._published)
        for fit in self.fits.values():  # a retry gives failed fits a new chance
            if fit.last.error and fit.job != job and str(fit.task.cell) not in published:
                storage.store.delete(self.assignment(fit).failure_key)
                self._save(Fit(task=fit.task, number=fit.number, job=job, started=fit.started))
        self.idle = [fit for fit in self.fits.values() if not fit.ended]  # they need an actor
        self.active: set[str] = set()

    def assignment(self, fit: Fit) -> Assignment:
        return Assignment(context=self.context, task=fit.task)

    def fit_of(self, config: dict[str, Any]) -> Fit:
        """By the config of its Tune trial."""
        return self.fits[config["fit"]]

    def add(self, task: FitTask) -> None:
        self.idle.append(self._save(Fit(task=task, number=len(self.fits), job=self._job)))

    def take(self) -> Assignment:
        fit = self.idle.pop(0)
        self.active.add(fit.task.id)
        return self.assignment(fit)

    def release(self, fit: Fit) -> None:
        """Its actor has stopped. The fit ends, or after a transient error waits to resume."""
        self.active.discard(fit.task.id)
        if fit.last.transient:
            fit.crashes = 1 if fit.last.epoch > fit.crash_epoch else fit.crashes + 1
            fit.crash_epoch = max(fit.crash_epoch, fit.last.epoch)
        if fit.last.transient and fit.crashes < TRIES:
            fit.last = Report(epoch=fit.last.epoch)
            self.idle.append(fit)
        else:
            fit.ended, fit.job = time.time(), self._job
        self._save(fit)
        if fit.ended and not fit.last.error:
            self.storage.store.delete(self.assignment(fit).folder)

    def mark_published(self, cell: int) -> None:
        """No retry trains in this cell again: a new best seed would give it a second version."""
        self.storage.store.write_once(f"{self._published}/{cell}", b"")

    def _save(self, fit: Fit) -> Fit:
        self.storage.put(f"{self._key}/{fit.task.id}.json", "fit", fit)
        self.fits[fit.task.id] = fit
        return fit
