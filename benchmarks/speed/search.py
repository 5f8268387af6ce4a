"""A search through the service, beside the same fits in plain processes."""

import gc
import multiprocessing
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from multiprocessing.synchronize import Barrier
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from gcensor_core import Bundle, Predictor, Spec, fit, load_dataset
from gcensor_core.spec.grid import expand
from gcensor_core.training.allocator import reusing_memory
from gcensor_core.training.baselines import baselines
from gcensor_core.training.loop import Epoch
from gcensor_core.training.settling import checked_split
from gcensor_service import Client
from gcensor_service.base.schemas import Job, Trial
from gcensor_service.node.telemetry import disable_telemetry

SEARCH = {"name": "search-speed", "dataset": "cora_ml", "search": {"trials": 20}, "seeds": [0, 1]}

_graph = cache(load_dataset)


class Pruned(Exception):
    pass


def measure(stack_url: str, cores: int, search: Mapping[str, Any] = SEARCH) -> dict[str, float]:
    """Wall-clock seconds. The stack must be on this machine, whose clock it shares, and idle.

    `service_seconds` run from the request until the job has succeeded, and `startup_seconds` are
    the part before any epoch began. `direct_seconds` are the bare fits: each trial for as many
    epochs as it ran, and then the seeds. A job also tests each seed, rates its explanations and
    trains its baselines, which directly takes `testing_seconds` more.
    """
    client, stated = Client(stack_url), {**search, "resources": {"parallel": cores}}
    submitted = time.time()
    job = client.wait(client.submit(stated).id)
    if job.state != "succeeded" or job.finished_at is None:
        raise RuntimeError(f"The search has {job.state}: {job.error}")
    figures = {
        "service_seconds": job.finished_at.timestamp() - submitted,
        "startup_seconds": _first_epoch_began(job) - submitted,
    }
    fits = client.trials(job.id)
    return figures | _directly(stated, fits.trials, fits.seeds, cores)


def _first_epoch_began(job: Job) -> float:
    """By the curves in MLflow, which hold when each epoch ended and how long it took."""
    disable_telemetry()
    from mlflow import MlflowClient

    url, _, page = str(job.mlflow_url).partition("/#/experiments/")
    mlflow = MlflowClient(url, url)
    runs = mlflow.search_runs([page.partition("/")[0]], f"tags.`gcensor.job` = '{job.id}'")
    epochs = (e for run in runs for e in mlflow.get_metric_history(run.info.run_id, "seconds"))
    return min(epoch.timestamp / 1000 - epoch.value for epoch in epochs)


def _directly(
    stated: dict[str, Any], trials: list[Trial], seeds: list[Trial], cores: int
) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    warm = context.Barrier(cores + 1)
    with TemporaryDirectory() as folder, context.Pool(cores, _warm, (stated, warm)) as pool:
        warm.wait(600)
        bundles = [Path(folder, seed.id) for seed in seeds]
        started = time.perf_counter()
        pool.starmap(_fit, [(stated, trial, None) for trial in trials], 1)
        pool.starmap(_fit, [(stated, *pair) for pair in zip(seeds, bundles, strict=True)], 1)
        trained = time.perf_counter()
        pool.map(_test, bundles, 1)
        tested = time.perf_counter()
    return {"direct_seconds": trained - started, "testing_seconds": tested - trained}


def _warm(stated: dict[str, Any], warm: Barrier) -> None:
    torch.set_num_threads(1)
    for cell in expand(Spec.parse(stated)):
        fit(cell.spec.with_values({"train.epochs": 1}), _graph(cell.spec.dataset))
    gc.freeze()
    warm.wait()


def _fit(stated: dict[str, Any], trial: Trial, out: Path | None) -> None:
    spec = expand(Spec.parse(stated))[trial.cell].spec
    graph = _graph(spec.dataset)
    spec = spec.model_copy(update={"split": checked_split(spec, graph)})
    spec = spec.with_values(trial.params | {"seeds": [trial.seed]})
    seen: list[Epoch] = []

    def on_epoch(epoch: Epoch) -> None:
        seen.append(epoch)
        if trial.state == "pruned" and epoch.number == trial.epoch:
            raise Pruned

    with suppress(Pruned), reusing_memory():  # as in a trial
        bundle = fit(spec, graph, on_epoch)
        if out is not None:
            bundle.save(out)
    if len(seen) != trial.epoch or abs(seen[-1].best["accuracy"] - trial.val["accuracy"]) > 0.01:
        raise RuntimeError(f"{trial.id} is another fit here than in the service.")


def _test(folder: Path) -> None:
    bundle = Bundle.load(folder)
    graph = _graph(bundle.spec.dataset)
    predictor = Predictor(bundle, graph)
    predictor.evaluate()
    predictor.quality()
    predictor.diagnose()
    baselines(bundle, graph, "cpu")
