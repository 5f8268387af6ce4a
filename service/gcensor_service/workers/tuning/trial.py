"""What a Tune actor runs. It is reused for trial after trial, and never talks to MLflow."""

import traceback
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import torch
from ray import tune

from gcensor_core import GcensorError, Graph
from gcensor_core.kernels.devices import describe, device_for
from gcensor_core.spec.resources import Failure
from gcensor_core.training.cost import measured_fit
from gcensor_core.training.distributed import SINGLE_WORKER, WorkerGroup
from gcensor_core.training.limits import Watch, refused_memory
from gcensor_core.training.loop import Epoch
from gcensor_service.base.errors import StorageError
from gcensor_service.protocol.attempt import require_version
from gcensor_service.storage.storage import storage_at
from gcensor_service.workers.tuning import trained
from gcensor_service.workers.tuning.assessing import assess
from gcensor_service.workers.tuning.checkpoints import History
from gcensor_service.workers.tuning.crashes import abort
from gcensor_service.workers.tuning.messages import Assignment, Report
from gcensor_service.workers.tuning.splits import share_split


@lru_cache(maxsize=1)  # a second graph would count as this fit's memory
def _graph(storage: str, fingerprint: str) -> Graph:
    return Graph.load(storage_at(storage).dataset(fingerprint))


def run_trial(config: dict[str, Any]) -> None:
    # A pruned trial exits inside `tune.report`, as does one that is done.
    run_fit(Assignment.from_config(config), lambda report: tune.report(report.to_result()))


def run_fit(
    assignment: Assignment, send: Callable[[Report], None], workers: WorkerGroup = SINGLE_WORKER
) -> None:
    """Train from the checkpoint, if there is one. Only the leader stores and tests."""
    context, task = assignment.context, assignment.task
    history: History | None = None
    on_breach = partial(abort, assignment)

    def on_epoch(epoch: Epoch) -> None:
        assert history is not None
        history.add(epoch)
        if workers.broadcast(history.report_is_due(spec.method.probing)):
            send(history.next_report())
            if workers.is_leader:  # after the report, so that a pruned trial saves nothing
                history.save_if_due(epoch)

    try:
        require_version(context.version)
        spec = task.open_spec()
        device = device_for(spec.resources.gpus)  # a node may declare GPUs that torch cannot use
        history = History(assignment, describe(device))
        send(history.next_report())
        graph = _graph(context.storage, task.fingerprint)
        torch.set_num_threads(spec.resources.cpus)
        share_split(spec, graph, storage_at(context.storage))
        if task.same_as and (kept := trained.load(context, task.same_as)):
            bundle, training = kept
            cost = training.cost
            history.replace_steps(training.steps)
        else:
            earlier = [step.curves["seconds"] for step in history.steps]
            bundle, cost = measured_fit(
                spec, graph, on_epoch, on_breach, history.checkpoint, device, earlier, workers
            )
        bundle = history.finish(bundle)
        send(history.next_report().model_copy(update={"testing": True}))
        if not workers.is_leader:
            return
        if not task.final:
            trained.keep(context, task.id, bundle, trained.Training(steps=history.steps, cost=cost))
        with Watch(spec.resources.untimed(), on_breach):
            found = assess(assignment, bundle, graph, device)
        last = history.next_report().model_copy(update={"cost": cost, "finished": True, **found})
    except Exception as error:  # reported rather than raised, which would cost the warm actor
        failure = _failure(error)
        if isinstance(error, torch.AcceleratorError):  # it would recur in this process's next fit
            abort(assignment, failure)
        transient = isinstance(error, StorageError) or workers.lost_peer(error)
        last = (history.next_report() if history else Report()).failed(failure, transient)
    send(last)


def _failure(error: Exception) -> Failure:
    if isinstance(error, GcensorError):
        return Failure(message=str(error))
    traceback.print_exception(error)
    return refused_memory(error) or Failure(message=f"{type(error).__name__}: {error}")
