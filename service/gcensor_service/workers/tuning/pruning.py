"""ASHA for a job of many studies."""

from itertools import count, takewhile
from types import SimpleNamespace
from typing import Any

from ray.tune.experiment import Trial
from ray.tune.schedulers import ASHAScheduler, FIFOScheduler

from gcensor_core.spec.spec import MAX_EPOCHS
from gcensor_service.workers.tuning.ledger import Ledger
from gcensor_service.workers.tuning.messages import Report, Step, Task

REDUCTION = 3  # a third go on from each rung: at `min_epochs`, three times that, and so on


def rungs(min_epochs: int) -> tuple[int, ...]:
    epochs = (min(min_epochs, MAX_EPOCHS) * REDUCTION**rung for rung in count())
    return tuple(takewhile(lambda epoch: epoch <= MAX_EPOCHS, epochs))


class StudyPruner(FIFOScheduler):
    """A trial competes only with those of its own study. Final fits are never pruned.

    ASHA knows a trial by its fit's id, so one that resumes is judged only once at each rung.
    """

    def __init__(self, min_epochs: int, ledger: Ledger) -> None:
        super().__init__()
        self._min_epochs, self._ledger = min(min_epochs, MAX_EPOCHS), ledger
        self._ashas: dict[int, ASHAScheduler] = {}
        self._judged: dict[str, int] = {}  # up to which epoch
        for fit in ledger.fits.values():
            self.judge(fit.task, fit.steps, len(fit.steps))

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles it beside the experiment, which we never restore

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        report = Report.from_result(result)
        return self.judge(self._ledger.fit_of(trial.config).task, report.steps, report.epoch)

    def judge(self, task: Task, steps: list[Step], epoch: int) -> str:
        """The verdict on the last of `steps`, which end at `epoch`. Earlier ones have passed."""
        if task.final:
            return self.CONTINUE
        if task.study not in self._ashas:
            self._ashas[task.study] = ASHAScheduler(
                "epoch", "score", "max", MAX_EPOCHS + 1, self._min_epochs, REDUCTION
            )
        asha, verdict = self._ashas[task.study], self.CONTINUE
        trial: Any = SimpleNamespace(trial_id=task.id)
        no_controller: Any = None
        if task.id not in self._judged:
            asha.on_trial_add(no_controller, trial)
        for number, step in enumerate(steps, epoch - len(steps) + 1):
            if step.score is not None and number > self._judged.get(task.id, 0):
                result = {"epoch": number, "score": step.score}
                verdict = asha.on_trial_result(no_controller, trial, result)
        self._judged[task.id] = max(epoch, self._judged.get(task.id, 0))
        return verdict
