"""A search through the service, beside the same fits in plain processes."""

import gc
import multiprocessing
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from multiprocessing.pool import Pool
from multiprocessing.synchronize import Barrier
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from gcensor_core import Bundle, Graph, Predictor, Spec, fit, load_dataset, report_version
from gcensor_core.spec.grid import expand
from gcensor_core.training.allocator import reusing_memory
from gcensor_core.training.baselines import baselines
from gcensor_core.training.loop import Epoch
from gcensor_core.training.settling import checked_split
from gcensor_core.training.trees import tree_scores, trees_key
from gcensor_service import Client
from gcensor_service.base.schemas import Job, Trial, Trials
from gcensor_service.node.telemetry import disable_telemetry

SEARCH = {"name": "search-speed", "dataset": "cora_ml", "search": {"trials": 20}, "seeds": [0, 1]}

_graph = cache(load_dataset)


class Pruned(Exception):
    pass


def measure(stack_url: str, cores: int, search: Mapping[str, Any] = SEARCH) -> dict[str, float]:
    """Wall-clock seconds. The stack must be on this machine, whose clock it shares, and idle.

    `service_seconds` run from the request until the job has succeeded, and `startup_seconds` are
    the part before any epoch began. `direct_seconds` are the bare fits: each trial for as many
    epochs as it ran, and then each seed but the first, whose model is the winning trial's. A job
    also tests each seed's model, rates its explanations, measures the importance of its columns
    and trains its baselines. Directly, that takes `testing_seconds` more.
    """
    client, stated = Client(stack_url), {**search, "resources": {"parallel": cores}}
    context = multiprocessing.get_context("spawn")
    warm = context.Barrier(cores + 1)
    with context.Pool(cores, _warm, (stated, warm)) as pool:
        warm.wait(600)  # now the kernels are compiled, for the service too
        submitted = time.time()
        job = client.wait(client.submit(stated).id)
        if job.state != "succeeded" or job.finished_at is None:
            raise RuntimeError(f"The search has {job.state}: {job.error}")
        figures = {
            "service_seconds": job.finished_at.timestamp() - submitted,
            "startup_seconds": _first_epoch_began(job) - submitted,
        }
        return figures | _directly(pool, stated, client.trials(job.id))


def _first_epoch_began(job: Job) -> float:
    """By the curves in MLflow, which hold when each epoch ended and how long it took."""
    disable_telemetry()
    from mlflow import MlflowClient

    url, _, page = str(job.mlflow_url).partition("/#/experiments/")
    mlflow = MlflowClient(url, url)
    runs = mlflow.search_runs([page.partition("/")[0]], f"tags.`gcensor.job` = '{job.id}'")
    epochs = (e for run in runs for e in mlflow.get_metric_history(run.info.run_id, "seconds"))
    return min(epoch.timestamp / 1000 - epoch.value for epoch in epochs)


def _directly(pool: Pool, stated: dict[str, Any], fits: Trials) -> dict[str, float]:
    def timed(work: Callable[..., object], tasks: list[tuple[Any, ...]]) -> float:
        started = time.perf_counter()
        pool.starmap(work, tasks, 1)
        return time.perf_counter() - started

    with TemporaryDirectory() as name:
        folder, [first, *others] = Path(name), fits.seeds
        winner = next(t for t in fits.trials if t.state == "succeeded" and t.params == first.params)
        kept = {winner.id: folder / first.id}
        searched = timed(_fit, [(stated, trial, kept.get(trial.id)) for trial in fits.trials])
        bare = timed(_fit, [(stated, seed, None) for seed in others])
        tested = timed(_final_fit, [(stated, seed, folder) for seed in fits.seeds])
    return {"direct_seconds": searched + bare, "testing_seconds": tested - bare}


def _warm(stated: dict[str, Any], warm: Barrier) -> None:
    torch.set_num_threads(1)
    for cell in expand(Spec.parse(stated)):
        _test(fit(cell.spec.with_values({"train.epochs": 1}), _graph(cell.spec.dataset)))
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


def _final_fit(stated: dict[str, Any], seed: Trial, folder: Path) -> None:
    def shared_trees(bundle: Bundle, graph: Graph) -> np.ndarray:
        if not (file := folder / f"{trees_key(bundle, graph)}.npy").exists():
            np.save(own := folder / f"{seed.id}.npy", tree_scores(bundle, graph))
            own.replace(file)
        return np.load(file)

    if not (folder / seed.id).exists():
        _fit(stated, seed, folder / seed.id)
    _test(Bundle.load(folder / seed.id), shared_trees)


def _test(bundle: Bundle, trees: Callable[[Bundle, Graph], np.ndarray] = tree_scores) -> None:
    """As `gcensor_service.workers.tuning.assessing` does it."""
    graph = _graph(bundle.spec.dataset)
    predictor = Predictor(bundle, graph)
    report_version(predictor)
    predictor.quality()
    predictor.validate()
    predictor.diagnose()
    predictor.importance()
    baselines(bundle, graph, "cpu", trees)
