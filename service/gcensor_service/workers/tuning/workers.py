"""One trial on several workers, with Ray Train. The Tune actor only passes their reports on."""

import os
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty
from typing import Any

import ray
import torch
from ray import train, tune
from ray.train.backend import Backend, BackendConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import get_device
from ray.train.v2.api.config import RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.util.queue import Queue

from gcensor_core.base.errors import GcensorError
from gcensor_core.kernels.devices import require_cuda
from gcensor_core.spec.resources import Failure, Resources
from gcensor_core.training.distributed import WorkerGroup
from gcensor_core.training.rendezvous import meet
from gcensor_service.workers.tuning.crashes import abort, last_report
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


class _SharedGpus(Backend):
    """Ray's backend for torch, without its rendezvous, which listens on every interface."""

    share_cuda_visible_devices = True  # so that NCCL can link the GPUs of one node directly


class _SharedGpusConfig(BackendConfig):
    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedGpus


def _trainer(assignment: Assignment, reports: Queue, verdicts: Queue) -> DataParallelTrainer:
    os.environ["RAY_TRAIN_ENABLE_PREEMPTION_WATCHER"] = "0"  # a process that checkpoints spare
    needs = Resources.parse(assignment.task.spec["resources"])
    each = {"CPU": needs.cpus} | ({"GPU": needs.gpus} if needs.gpus else {})
    return DataParallelTrainer(
        partial(_work, assignment, reports, verdicts),
        backend_config=_SharedGpusConfig(),
        scaling_config=ScalingConfig(
            num_workers=needs.workers, use_gpu=bool(needs.gpus), resources_per_worker=each
        ),
        run_config=RunConfig(  # type: ignore[arg-type]  # its hints are those of Train v1
            storage_path=str(Path.cwd())  # it stores nothing that we need
        ),
    )


def _join(gpus: float) -> WorkerGroup:
    if gpus:
        require_cuda()
        torch.cuda.set_device(get_device())
    context, address = train.get_context(), ray.util.get_node_ip_address()
    meet(address, context.get_world_rank(), context.get_world_size(), broadcast_from_rank_zero)
    return WorkerGroup.joined(nccl=gpus >= 1)  # NCCL refuses two workers on one GPU


def _work(assignment: Assignment, reports: Queue, verdicts: Queue) -> None:
    try:
        workers = _join(assignment.task.spec["resources"]["gpus"])
    except GcensorError as error:
        abort(assignment, Failure(message=str(error)))  # Ray Train ends the others, which wait

    def send(report: Report) -> None:
        if workers.is_leader or report.error:
            reports.put(report.to_result())  # as text, so the queue imports nothing of ours
        if not report.finished and not workers.broadcast(
            verdicts.get() if workers.is_leader else None
        ):
            raise Pruned

    with suppress(Pruned):
        run_fit(assignment, send, workers)
