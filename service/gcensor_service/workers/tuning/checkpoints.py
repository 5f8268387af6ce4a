"""A running fit's checkpoint and curves, in the storage, where any node can resume from them."""

import time
from dataclasses import replace

from pydantic import BaseModel

from gcensor_core import Bundle, Checkpoint
from gcensor_core.base.errors import FormatError
from gcensor_core.evaluation.metrics import merit
from gcensor_core.training.loop import Epoch
from gcensor_service.base.schemas import Params
from gcensor_service.storage.storage import storage_at
from gcensor_service.workers.tuning.messages import Assignment, Report, Step

REPORT_SECONDS = 1  # a report stops the fit until the driver has answered


class StoredSteps(BaseModel, frozen=True):
    steps: list[Step]


class History:
    """The epochs of one fit, with those before its checkpoint."""

    def __init__(self, assignment: Assignment, device: str) -> None:
        self._device = device
        self._assignment, self._storage = assignment, storage_at(assignment.context.storage)
        self._weights, self._curves = (
            f"{assignment.folder}/{name}" for name in ("checkpoint.safetensors", "curves.json")
        )
        self._saved, self._reported = time.monotonic(), -float("inf")
        self.checkpoint, self.steps = self._load()
        self._best = self.checkpoint.progress.best if self.checkpoint else {}
        self._reported_steps = 0
        self.settled: Params | None = None

    def next_report(self) -> Report:
        steps, self._reported_steps = self.steps[self._reported_steps :], len(self.steps)
        self._reported = time.monotonic()
        return Report(
            epoch=len(self.steps),
            steps=steps,
            settled=self.settled,
            val=self._best,
            device=self._device,
        )

    def add(self, epoch: Epoch) -> None:
        metric = self._assignment.task.metric
        # A linear probe validates only in some epochs, and the others bring nothing to judge by.
        score = merit(epoch.best, metric)[0] if f"val/{metric}" in epoch.curves else None
        self.steps.append(Step(time=time.time(), curves=epoch.curves, score=score))
        self._best, self.settled = epoch.best, self._assignment.task.monitor | epoch.chosen

    def replace_steps(self, steps: list[Step]) -> None:
        """With those of the trial whose model this fit takes over."""
        self.steps, self._reported_steps = steps, 0

    def finish(self, bundle: Bundle) -> Bundle:
        """The bundle with all that was left to gcensor. A resumed fit may have run no epoch."""
        self.settled = self._assignment.task.monitor | bundle.chosen
        return replace(bundle, chosen=self.settled)

    def report_is_due(self, probing: bool) -> bool:
        """At once where the trial may be pruned. A probe meets a rung at any epoch that scores."""
        context, task = self._assignment.context, self._assignment.task
        at_rung = probing or len(self.steps) in context.rungs
        judged = at_rung and not task.final and self.steps[-1].score is not None
        return judged or self._save_is_due() or time.monotonic() - self._reported >= REPORT_SECONDS

    def save_if_due(self, epoch: Epoch) -> None:
        if self._save_is_due():
            # First, so that a checkpoint always has the curves of its epochs.
            self._storage.put(self._curves, "curves", StoredSteps(steps=self.steps))
            with self._storage.store.writing(self._weights) as file:
                epoch.checkpoint().save(file)
            self._saved = time.monotonic()

    def _save_is_due(self) -> bool:
        return time.monotonic() - self._saved >= self._assignment.context.checkpoint_seconds

    def _load(self) -> tuple[Checkpoint | None, list[Step]]:
        content = self._storage.store.read(self._weights)
        curves = content and self._storage.get(self._curves, "curves", StoredSteps)
        if not (content and curves):
            return None, []
        try:
            checkpoint = Checkpoint.from_bytes(content, self._weights)
        except FormatError as error:
            print(f"{self._assignment.task.id} starts again: {error}", flush=True)
            return None, []
        return checkpoint, curves.steps[: checkpoint.progress.epoch]
