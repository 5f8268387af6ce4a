"""What a Tune actor runs. It is reused for trial after trial, and never talks to MLflow."""

import traceback
from functools import lru_cache
from typing import Any

import torch
from ray import tune

from gcensor_core import Bundle, GcensorError, Graph, Predictor, Spec, fit
from gcensor_core.baselines import baselines
from gcensor_core.train import Epoch
from gcensor_service.tuning.messages import Report, Task

_graph = lru_cache(maxsize=2)(Graph.load)


def run_trial(config: dict[str, Any]) -> None:
    task, last = Task.from_config(config), Report()

    def on_epoch(epoch: Epoch) -> None:
        nonlocal last
        last = Report(epoch=epoch.number, curves=epoch.curves, val=epoch.best)
        tune.report(last.to_result(task.metric))  # a pruned trial exits here

    try:
        spec, graph = Spec.parse(task.spec).with_values(task.chosen), _graph(task.dataset)
        torch.set_num_threads(spec.resources.cpus)
        # A node may declare GPUs that torch cannot use.
        device = "cuda" if spec.resources.gpus and torch.cuda.is_available() else "cpu"
        bundle = fit(spec, graph, on_epoch, device=device)
        if task.out is not None:
            bundle.save(task.out)
            bundle = Bundle.load(task.out)  # test the very bytes that will be served
        predictor, tested = Predictor(bundle, graph), dict[str, Any]()
        if task.final:
            tested = {"quality": predictor.quality(), "diagnostics": predictor.diagnose()}
            tested["test"] = predictor.evaluate() | tested["quality"].metrics()
            tested["baselines"] = baselines(bundle, graph, device)
        last = Report(epoch=last.epoch, val=predictor.validate(), finished=True, **tested)
    except Exception as error:  # reported rather than raised, which would cost the warm actor
        message = str(error)
        if not isinstance(error, GcensorError):
            traceback.print_exc()
            message = f"{type(error).__name__}: {error}"
        last = Report(epoch=last.epoch, finished=True, error=message)
    tune.report(last.to_result(task.metric))
