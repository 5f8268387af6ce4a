"""Asynchronous successive halving (ASHA; Li et al., 2020) for a job of many studies.

Tune's own scheduler would let all of a job's trials compete, and forget them with the driver.
"""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

import numpy as np
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler

from gcensor_core.spec.spec import MAX_EPOCHS
from gcensor_service.workers.tuning.ledger import Ledger
from gcensor_service.workers.tuning.messages import FitTask, Report, Step

REDUCTION = 3  # a third go on from each rung: at `min_epochs`, three times that, and so on


def rungs(min_epochs: int) -> tuple[int, ...]:
    epochs = (min_epochs * REDUCTION**rung for rung in range(MAX_EPOCHS.bit_length()))
    return tuple(epoch for epoch in epochs if epoch <= MAX_EPOCHS)


class StudyPruner(FIFOScheduler):
    """A trial competes with those of its own study, once at each rung. Final fits never do."""

    def __init__(self, min_epochs: int, ledger: Ledger) -> None:
        super().__init__()
        self._rungs, self._ledger = rungs(min_epochs), ledger
        self._scores: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)  # by study, rung
        for fit in ledger.fits.values():
            self.judge(fit.task, fit.steps, len(fit.steps))

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles it beside the experiment, which we never restore

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        report = Report.from_result(result)
        return self.judge(self._ledger.fit_of(trial.config).task, report.steps, report.epoch)

    def judge(self, task: FitTask, steps: list[Step], epoch: int) -> str:
        """The verdict on the last of `steps`, which end at `epoch`. Earlier ones have passed."""
        stop = False
        for number, step in enumerate(steps, epoch - len(steps) + 1):
            rung = bisect_right(self._rungs, number)
            scores, stop = self._scores[task.study, rung], False
            if rung and not task.final and step.score is not None and task.id not in scores:
                rivals = list(scores.values()) or [step.score]
                stop = step.score < float(np.quantile(rivals, 1 - 1 / REDUCTION))
                scores[task.id] = step.score
        return self.STOP if stop else self.CONTINUE
