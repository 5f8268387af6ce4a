"""A job's runs in MLflow. A thread copies the ledger there, so no trial waits for it.

Every write may be repeated, and what MLflow lacks is sent when it answers again.
"""

import json
import threading

from mlflow.entities import Metric

from gcensor_service.base.schemas import Params
from gcensor_service.protocol.attempt import Attempt
from gcensor_service.protocol.plan import Plan
from gcensor_service.tracking.tracking import (
    FAILURE_TAG,
    NOTE_TAG,
    PARENT,
    STATE_TAG,
    Run,
    Status,
    Tracking,
    metrics_at,
)
from gcensor_service.workers.outages import MlflowCaller
from gcensor_service.workers.run_files import METRIC_TAG, WARNINGS_TAG, attach_assessment
from gcensor_service.workers.tuning.ledger import Fit
from gcensor_service.workers.tuning.messages import Report

FLUSH_SECONDS = 3
LAST_CURVE = "seconds"  # sent last, so an epoch that has it is whole


class Runs(MlflowCaller):
    def __init__(self, tracking: Tracking, attempt: Attempt, plan: Plan) -> None:
        super().__init__(tracking)
        self._plan = plan
        self._jobs = (attempt.job, *attempt.continues)
        self.experiment = self.parent = ""  # their ids, once MLflow has answered
        self.children: dict[str, Run] = {}  # by fit; complete once `flushed`
        self._sent: dict[str, int] = {}  # epochs
        self._queued: dict[str, Fit] = {}
        self._refusal: Exception | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write, name="mlflow", daemon=True)
        self._thread.start()

    def enqueue(self, fit: Fit) -> None:
        self._queued[fit.task.id] = fit

    def flushed(self, seconds: float) -> bool:
        """Whether all is written, after at most this long. Enqueue nothing afterwards."""
        self._closing.set()
        self._thread.join(seconds)
        self.raise_refusal()
        return not self._thread.is_alive()

    def raise_refusal(self) -> None:
        if self._refusal is not None:
            raise self._refusal

    def _write(self) -> None:
        try:
            self.retrying(self._open_parent)
            closing = False
            while not closing:
                closing = self._closing.wait(FLUSH_SECONDS)
                for name in list(self._queued):
                    self._send(self._queued.pop(name))
        except Exception as error:
            self._refusal = error

    def _open_parent(self) -> None:
        plan, experiment = self._plan, self.tracking.experiment(self._plan.name)
        title, tags = f"job {self._jobs[0]}", {METRIC_TAG: plan.metric}
        self.parent = self.tracking.open_run(
            experiment, self._jobs, PARENT, title, plan.spec, plan.fingerprints, tags
        ).id
        self.experiment = experiment

    def _send(self, fit: Fit) -> None:
        ended, last, steps = fit.ended, fit.last, list(fit.steps)  # in this order: it may change
        name, tracking = fit.task.id, self.tracking
        if name not in self.children:
            if last.settled is None and not ended:
                return  # a run's parameters cannot change, and a race may yet change them
            self.retrying(lambda: self._open(fit, last.settled))
        run = self.children[name]
        if run.closed:
            return
        metrics = [
            metric
            for epoch, step in enumerate(steps[self._sent[name] :], self._sent[name] + 1)
            for metric in metrics_at(_in_order(step.curves), epoch, step.time)
        ]
        if ended:
            self.retrying(lambda: self._close(run.id, fit, last, ended, metrics))
            self.children[name] = Run(run.id, resumed=True, closed=True)
        elif metrics:
            self.retrying(lambda: tracking.log(run.id, metrics))
            self._sent[name] = len(steps)

    def _open(self, fit: Fit, settled: Params | None) -> None:
        task, spec = fit.task, fit.task.as_run(settled)
        kind = "seed" if task.final else "trial"
        tags = {"mlflow.parentRunId": self.parent, "gcensor.kind": kind}
        tags |= {"gcensor.cell": str(task.cell), METRIC_TAG: task.metric}
        tags["gcensor.chosen"] = json.dumps(settled or task.settled, ensure_ascii=False)
        title, pinned = f"{task.id} {spec.method.name}", {spec.dataset: task.fingerprint}
        run = self.tracking.open_run(
            self.experiment, self._jobs, task.id, title, spec, pinned, tags, fit.started
        )
        unfinished = run.resumed and not run.closed
        self._sent[task.id] = self.tracking.last_step(run.id, LAST_CURVE) if unfinished else 0
        self.children[task.id] = run

    def _close(self, run: str, fit: Fit, last: Report, ended: float, curves: list[Metric]) -> None:
        final = last.run_metrics(fit.task.metric)
        final |= {f"cost_{name}": value for name, value in last.cost.items()}
        attach_assessment(self.tracking, run, last, fit.task.id)
        tags: dict[str, str] = {STATE_TAG: fit.describe(self._plan).state}
        if last.error:
            tags[NOTE_TAG] = last.error[:4000]
        elif warnings := last.warnings(fit.task.metric):
            tags[WARNINGS_TAG] = " ".join(warnings)
        if last.failure:
            tags[FAILURE_TAG] = last.failure
        if last.device:
            tags["gcensor.device"] = last.device
        if last.split:
            tags["gcensor.split"] = last.split.fingerprint
        # A pruned trial is FINISHED too, because the UI draws KILLED as a failure.
        status: Status = "FAILED" if last.error else "FINISHED"
        self.tracking.end_run(run, status, tags, ended, [*curves, *metrics_at(final, 0, ended)])


def _in_order(curves: dict[str, float]) -> dict[str, float]:
    return dict(sorted(curves.items(), key=lambda item: item[0] == LAST_CURVE))
