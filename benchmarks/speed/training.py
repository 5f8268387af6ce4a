"""Training steps, sampling included: two layers of width 64, a fan-out of 64.

Batches have 64 egos, or 512 to show what fewer and larger steps gain.
"""

import math
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from figures import GRAPHS, in_turns, row, seconds
from plain_pyg import PlainTrainer, sample_ego_graphs

from gcensor_core import Graph, Spec, fit, load_dataset
from gcensor_core.spec.model import make_loader, make_method
from gcensor_core.training.allocator import reusing_memory
from gcensor_core.training.loop import Epoch, train_epoch

BATCH, ROUNDS, LARGE, LARGE_ROUNDS = 64, 3, 512, 2
EGOS, PLAIN_EGOS = 2 * LARGE, LARGE  # in a round; the baseline takes far longer
SEEDS, EPOCHS, MOST_EPOCHS = (100, 101), 10, 40
RATES, LARGE_RATE = (0.003, 0.01), 0.01  # the first is the default
TOLERANCE = 0.01  # of accuracy
# Dense products, and the sparse and bit products that stand in for them on features.
PRODUCTS = {"aten::mm", "aten::addmm", "aten::bmm"} | {
    f"_{kind}Product{way}" for kind in ("Sparse", "Bit") for way in ("", "Backward")
}


def make_spec(
    method: str = "gcensor_paper", encoder: str = "sage", counts: bool = False, **more: Any
) -> Spec:
    """Like the baseline, the model reads only features, without dropout on them."""
    settings = {"method": {"name": method}, "encoder": {"name": encoder, "input_dropout": 0}}
    inputs = {"edges": counts, "labels": False}
    return Spec.parse({"dataset": "any", "inputs": inputs} | settings | more)


class Trainer:
    """A warmed-up model."""

    def __init__(self, graph: Graph, device: str, **settings: Any) -> None:
        spec = make_spec(**settings)
        torch.manual_seed(0)
        self.method, self.rng = make_method(spec, graph).to(device), np.random.default_rng(0)
        self.loader = make_loader(spec, graph, device)
        self.optimiser = self.method.make_optimiser(0.01, 0.01)
        self.egos = self.rng.permutation(graph.num_nodes)[:EGOS]
        self.train(self.egos[: 3 * BATCH])

    def train(self, egos: np.ndarray, batch: int = BATCH) -> None:
        train_epoch(self.method, self.optimiser, self.loader, egos, batch, self.rng)

    def step_ms(self, threads: int = 1, batch: int = BATCH) -> float:
        torch.set_num_threads(threads)
        spent = seconds(lambda: self.train(self.egos, batch))
        torch.set_num_threads(1)
        return 1000 * spent * batch / EGOS

    def product_ms(self) -> float:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            self.train(egos := self.egos[:PLAIN_EGOS])
        spent = sum(e.self_cpu_time_total for e in profile.key_averages() if e.key in PRODUCTS)
        return spent / 1000 * BATCH / len(egos)


def plain_timer(graph: Graph, egos: np.ndarray, device: str) -> Callable[[int], float]:
    """Gives the baseline's ms for a step on a batch of the given size."""
    data = graph.to_pyg()
    ego_graphs = sample_ego_graphs(data, egos, np.random.default_rng(0))
    trainer = PlainTrainer(data, len(graph.classes), device)
    trainer.step(ego_graphs)  # to warm up, and to get the memory that the largest batch needs

    def step_ms(batch: int) -> float:
        batches = [ego_graphs[first : first + batch] for first in range(0, len(egos), batch)]
        return 1000 * seconds(lambda: list(map(trainer.step, batches))) / len(batches)

    return step_ms


def step_times(name: str, device: str) -> dict[str, float]:
    graph = load_dataset(name)
    sage = Trainer(graph, device)
    found: dict[str, Callable[[], float]] = {"sage": sage.step_ms}
    found |= {layer: Trainer(graph, device, encoder=layer).step_ms for layer in ("gat", "gin")}
    found["counts"] = Trainer(graph, device, counts=True).step_ms
    found["supervised"] = Trainer(graph, device, method="supervised").step_ms
    if device == "cpu" and name == GRAPHS[-1] and (os.cpu_count() or 1) > 1:
        found["two threads"] = lambda: sage.step_ms(2)
    if device == "cpu":
        found["products"] = sage.product_ms
    plain = plain_timer(graph, sage.egos[:PLAIN_EGOS], device)
    found["plain"] = partial(plain, BATCH)
    large = {"large": partial(sage.step_ms, batch=LARGE), "plain large": partial(plain, LARGE)}
    return in_turns(found, ROUNDS) | in_turns(large, LARGE_ROUNDS)


class ReachedError(Exception):
    """Ends a fit as soon as its last epoch of interest is validated."""


def curve(
    name: str, device: str, seed: int, goal: float = math.inf, **train: float
) -> list[tuple[float, float]]:
    """After each epoch until `goal`, the seconds so far and the validation accuracy."""
    spec, found = make_spec(dataset=name, seeds=[seed], train=train | {"patience": None}), []

    def record(epoch: Epoch) -> None:
        before = found[-1][0] if found else 0
        found.append((before + epoch.curves["seconds"], epoch.curves["val/accuracy"]))
        if found[-1][1] >= goal or epoch.number == spec.train.epochs:
            raise ReachedError

    with suppress(ReachedError):
        fit(spec, load_dataset(name), record, device=device)
    return found


def race(name: str, device: str, seed: int) -> tuple[float, float, float]:
    """A validation accuracy, and the seconds to it with large batches and with small ones.

    It is TOLERANCE below the best that small batches reach in EPOCHS, and their time is that of
    the faster rate. The time is infinite if large batches have not reached it in MOST_EPOCHS.
    """
    run = partial(curve, name, device, seed)
    small = [point for lr in RATES for point in run(batch_size=BATCH, lr=lr, epochs=EPOCHS)]
    goal = max(accuracy for _, accuracy in small) - TOLERANCE
    large = run(goal, batch_size=LARGE, lr=LARGE_RATE, epochs=MOST_EPOCHS)

    def soonest(points: list[tuple[float, float]]) -> float:
        return min((spent for spent, accuracy in points if accuracy >= goal), default=math.inf)

    return goal, soonest(large), soonest(small)


def rows(device: str) -> Iterator[str]:
    with reusing_memory():  # as in a trial, and for the baseline too
        ms = {name: step_times(name, device) for name in GRAPHS}
        races = {name: [race(name, device, seed) for seed in SEEDS] for name in GRAPHS}

    for batch, keys in [(BATCH, ("sage", "plain")), (LARGE, ("large", "plain large"))]:
        for label, names in [*((name, [name]) for name in GRAPHS), ("geometric mean", GRAPHS)]:
            step, plain = (statistics.geometric_mean(ms[n][key] for n in names) for key in keys)
            work = f"Egos a second beside plain PyG, batches of {batch}, {label}"
            yield row(work, 1000 * batch / step, 1000 * batch / plain)
    for name, results in races.items():
        goal, large, small = np.mean(results, 0)
        work = f"Time to {goal:.1%} on validation, batches of {LARGE} beside {BATCH}, {name}"
        missed = f" (a seed did not reach it in {MOST_EPOCHS} epochs)" * math.isinf(large)
        yield row(work + missed, large, small, " s")
    for work, ours, beside in [
        ("A GAT step beside SAGE's", "gat", "sage"),
        ("A step that also counts edges beside one that does not", "counts", "sage"),
        ("A GIN step beside SAGE's", "gin", "sage"),
        ("A `gcensor_paper` step beside a `supervised` one", "sage", "supervised"),
        ("Matrix products beside the whole step", "products", "sage"),
        ("A step on one thread beside two", "sage", "two threads"),
    ]:
        for name, found in ms.items():
            if ours in found and beside in found:
                yield row(f"{work}, {name}", found[ours], found[beside], " ms")
