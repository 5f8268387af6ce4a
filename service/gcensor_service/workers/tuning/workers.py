"""One trial on several workers, with Ray Train. The Tune actor only passes their reports on."""

import ipaddress
import os
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty
from typing import Any

import ray
import torch
from ray import train, tune
from ray.train.torch import TorchConfig, TorchTrainer
from ray.train.v2.api.config import RunConfig
from ray.util.queue import Queue

from gcensor_core.spec.resources import Resources
from gcensor_core.training.distributed import WorkerGroup
from gcensor_service.workers.tuning.crashes import last_report
from gcensor_service.workers.tuning.messages import Assignment, Report
from gcensor_service.workers.tuning.trial import run_fit

RELAY_NEEDS = {"memory": 1e6}  # Tune wants it to reserve something


class Pruned(BaseException):
    """Not an `Exception`, which would be reported as the fit's failure."""


def run_on_workers(config: dict[str, Any]) -> None:
    assignment, last = Assignment.from_config(config), Report()
    reports, verdicts = (Queue(actor_options={"num_cpus": 0}) for _ in range(2))
    trainer, faults = _trainer(assignment, reports, verdicts), []

    def fit() -> None:
        try:
            trainer.fit()
        except Exception as error:
            faults.append(error)

    thread = threading.Thread(target=fit, name="ray-train", daemon=True)
    thread.start()
    try:
        while not last.finished and (thread.is_alive() or not reports.empty()):
            with suppress(Empty):
                last = Report.from_result(reports.get(timeout=0.5))
                if not last.finished:
                    tune.report(last.to_result())  # a pruned trial exits here
                    verdicts.put(True)
    finally:
        verdicts.put(False)
        thread.join()
    if not last.finished or last.transient:
        print(*faults, flush=True)
        death = last_report(assignment, last)
        last = last if last.finished and death.transient else death
    tune.report(last.to_result())


def _trainer(assignment: Assignment, reports: Queue, verdicts: Queue) -> TorchTrainer:
    os.environ["RAY_TRAIN_ENABLE_PREEMPTION_WATCHER"] = "0"  # a process that checkpoints spare
    needs = Resources.parse(assignment.task.spec["resources"])
    each = {"CPU": needs.cpus} | ({"GPU": needs.gpus} if needs.gpus else {})
    on_loopback = ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback
    variables = {"GLOO_SOCKET_IFNAME": "lo"} if on_loopback and sys.platform == "linux" else {}
    return TorchTrainer(
        partial(_work, assignment, reports, verdicts),
        # Chosen on the workers, as this node may have no GPU. They add NCCL where all have one.
        torch_config=TorchConfig(backend="gloo"),
        scaling_config=train.ScalingConfig(
            num_workers=needs.workers, use_gpu=bool(needs.gpus), resources_per_worker=each
        ),
        run_config=RunConfig(  # type: ignore[arg-type]  # its hints are those of Train v1
            storage_path=str(Path.cwd()),  # it stores nothing that we need
            worker_runtime_env={"env_vars": variables},
        ),
    )


def _work(assignment: Assignment, reports: Queue, verdicts: Queue) -> None:
    gpus = assignment.task.spec["resources"]["gpus"]
    if on_gpu := bool(gpus) and torch.cuda.is_available():
        torch.cuda.set_device(train.torch.get_device())
    workers = WorkerGroup.joined(nccl=on_gpu and gpus >= 1)  # NCCL refuses two workers on one GPU

    def send(report: Report) -> None:
        if workers.is_leader or report.error:
            reports.put(report.to_result())  # as text, so the queue imports nothing of ours
        if not report.finished and not workers.broadcast(
            verdicts.get() if workers.is_leader else None
        ):
            raise Pruned

    with suppress(Pruned):
        run_fit(assignment, send, workers)
