"""The training loop that every method shares."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Parameter

from gcensor_core.base.errors import DivergedError
from gcensor_core.data.graph import Graph
from gcensor_core.data.thinning import thinned
from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.metrics import Metrics, merit
from gcensor_core.explain.quality import at_most
from gcensor_core.inference.inference import Inference
from gcensor_core.kernels.devices import ahead, is_cpu
from gcensor_core.methods.base import Loss, Method
from gcensor_core.nn.edge_layer import EdgeLayer
from gcensor_core.nn.optimiser import Optimiser
from gcensor_core.serving.bundle import FitState, Weights
from gcensor_core.spec.model import make_method
from gcensor_core.training.averaging import WeightAverage
from gcensor_core.training.checkpoint import Checkpoint
from gcensor_core.training.data import TrainingData
from gcensor_core.training.distributed import SINGLE_WORKER, Step, WorkerGroup
from gcensor_core.training.probe import fit_probe

TYPICAL_NODES = 1024


@dataclass(frozen=True)
class Epoch:
    """What `on_epoch` is told."""

    number: int  # from 1
    curves: Metrics  # loss/<term>, val/<metric>, the method's own figures, and seconds
    best: Metrics  # on validation nodes, for the weights that would be kept; empty before a probe
    checkpoint: Callable[[], Checkpoint]  # valid only during the call
    chosen: dict[str, Any]  # the settings that were left to gcensor


def train(
    data: TrainingData,
    graph: Graph,
    on_epoch: Callable[[Epoch], object] | None = None,
    resume: Checkpoint | None = None,
    workers: WorkerGroup = SINGLE_WORKER,
) -> tuple[Method, FitState]:
    """The method with the weights of the epoch that is kept, in evaluation mode."""
    spec, (loader, egos), device = data.spec, data.training_set, torch.device(data.loader.device)
    seed, config, probing = spec.seeds[0], spec.train, spec.method.probing

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        method = make_method(spec, loader.graph, data.edge_transform).to(device)
        if data.class_weights is not None:
            method.class_weights = torch.tensor(data.class_weights, dtype=torch.float32).to(device)
        method.prepare(loader.graph)
        _standardise(method, loader, egos)
        optimiser = method.make_optimiser(config.lr, config.weight_decay)
        average, progress = WeightAverage(method, config.average), FitState()
        optimiser.register_step_post_hook(lambda *_: average.update())
        best_weights: Weights = {}
        if resume is not None:
            progress, best_weights = resume.restore(spec, graph, method, optimiser, average)

        def checkpoint() -> Checkpoint:
            return Checkpoint.capture(
                spec, graph, progress, method, optimiser, average, best_weights
            )

        step = workers.stepper(method)
        with average.in_place():
            _refresh(method, data)
        epochs = config.epochs if method.learns else 1
        while not _finished(progress, epochs, config.patience, probing):
            started, epoch = time.perf_counter(), progress.epoch + 1
            # Each epoch's randomness follows from its number, so a checkpoint need not hold any.
            rng = np.random.default_rng([seed, epoch])
            torch.manual_seed(int(rng.integers(2**62)) + workers.rank)
            curves = train_epoch(method, optimiser, loader, egos, config.batch_size, rng, step)
            curves = workers.end_epoch(method, curves)
            due = not probing or epoch >= epochs or epoch % config.probe_every == 0
            with average.in_place():
                metrics = workers.broadcast(_validate(method, data) if due else {})
                weights = {k: v.to("cpu", copy=True) for k, v in method.state_dict().items() if due}
            if not math.isfinite(curves.get("loss/total", 0) + metrics.get("loss", 0)):
                raise DivergedError(
                    f"Training diverged in epoch {epoch}: the loss is not finite. "
                    f"Lower train.lr, which is {config.lr:g}, or scale the features down."
                )

            progress, monitor = replace(progress, epoch=epoch), config.monitor
            regardless = probing or epoch <= config.min_epochs
            if due and (regardless or merit(metrics, monitor) > merit(progress.best, monitor)):
                progress, best_weights = FitState(epoch, epoch, metrics), weights
            if on_epoch is not None:
                curves |= {f"val/{name}": value for name, value in metrics.items()}
                curves["seconds"] = time.perf_counter() - started
                on_epoch(Epoch(epoch, curves, progress.best, checkpoint, data.chosen))

    method.load_state_dict(best_weights)
    return method.eval(), progress


def _standardise(method: Method, loader: Loader, egos: np.ndarray) -> None:
    """The last layer sees egos, and the first their neighbours too, which may be of other types."""
    one_hop, everyone = replace(loader, hops=1), thinned(np.arange(loader.graph.num_nodes), 2**18)
    typical = at_most(egos, TYPICAL_NODES)
    mixed = np.concatenate([typical, at_most(everyone, len(typical))])
    for layer in method.modules():
        if isinstance(layer, EdgeLayer):
            layer.standardise(one_hop.batch(typical if layer.last else mixed))


def _finished(progress: FitState, epochs: int, patience: int | None, probing: bool) -> bool:
    if probing:
        return progress.best_epoch == progress.epoch >= epochs
    return progress.epoch >= min(epochs, progress.best_epoch + (patience or epochs))


def _refresh(method: Method, data: TrainingData) -> Inference:
    """Returns the inference for validation, whose later graph a time split keeps from `method`."""
    inference, apart = Inference(method.eval(), data.loader), data.val_loader is not data.loader
    method.refresh(inference, data.train if apart else data.val)
    return Inference(method, data.val_loader) if apart else inference


def _validate(method: Method, data: TrainingData) -> Metrics:
    inference = _refresh(method, data)
    if data.spec.method.probing:
        fit_probe(method, data)
    return data.validate(inference.predict(data.val))


def train_epoch(
    method: Method,
    optimiser: Optimiser,
    loader: Loader,
    nodes: np.ndarray,
    batch_size: int,
    rng: np.random.Generator,
    step: Step | None = None,
) -> Metrics:
    """One step for each batch of the shuffled distinct nodes; the mean of each figure."""
    if not method.learns:
        return {}
    method.train()
    parameters = [parameter for parameter in method.parameters() if parameter.requires_grad]
    figures, sizes = defaultdict(list), defaultdict(list)
    batches = np.split(rng.permutation(nodes), range(batch_size, len(nodes), batch_size))
    losses = _losses(method, step or method.step, loader, batches, rng)
    # With `map`, no variable keeps a loss and its arrays alive during the next step.
    for egos, found in zip(
        batches, map(partial(_learn, optimiser, parameters), losses), strict=True
    ):
        for name, value in found.items():
            figures[name].append(value)
            sizes[name].append(len(egos))
    return {
        name: float(np.average(torch.stack(values).tolist(), weights=sizes[name]))
        for name, values in figures.items()
    }


def _learn(optimiser: Optimiser, parameters: list[Parameter], loss: Loss) -> dict[str, Tensor]:
    """Change the weights, and give the step's figures."""
    optimiser.zero_grad()
    loss.total.backward(inputs=parameters)  # naming them spares the gradient of the mask
    optimiser.step()
    terms = {f"loss/{name}": term for name, term in {"total": loss.total, **loss.terms}.items()}
    return {name: value.detach() for name, value in (terms | loss.stats).items()}


def _losses(
    method: Method, step: Step, loader: Loader, batches: list[np.ndarray], rng: np.random.Generator
) -> Iterator[Loss]:
    """On a GPU, the next batch is sampled during a step, unless the step is not the usual one."""
    if is_cpu(loader.device) or getattr(step, "__func__", None) is not Method.step:
        return (step(loader, egos, rng) for egos in batches)
    drawn = ahead(method.draw(loader, egos, rng) for egos in batches)
    return (method.loss(batch, y) for batch, y in drawn)
