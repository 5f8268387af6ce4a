"""Training steps, sampling included: two layers of width 64, batches of 64, a fan-out of 64."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from figures import GRAPHS, in_turns, row, seconds

from gcensor_core import Graph, Spec, load_dataset
from gcensor_core.base.folders import Folders
from gcensor_core.spec.model import make_loader, make_method
from gcensor_core.training.loop import train_epoch

BATCH, STEPS, ROUNDS = 64, 40, 5
# Dense products, and the sparse and bit products that stand in for them on features.
PRODUCTS = {"aten::mm", "aten::addmm", "aten::bmm"} | {
    f"_{kind}Product{way}" for kind in ("Sparse", "Bit") for way in ("", "Backward")
}


class Trainer:
    """A warm model with the baseline's settings, which has no dropout on its inputs."""

    def __init__(
        self, graph: Graph, device: str, method: str = "gcensor_paper", encoder: str = "sage"
    ) -> None:
        settings = {"method": {"name": method}, "encoder": {"name": encoder, "input_dropout": 0}}
        spec = Spec.parse({"dataset": "any"} | settings)
        torch.manual_seed(0)
        self.method, self.rng = make_method(spec, graph).to(device), np.random.default_rng(0)
        self.loader = make_loader(spec, graph, device)
        self.optimiser = self.method.make_optimiser(0.01, 0.01)
        self.egos = self.rng.permutation(graph.num_nodes)[: STEPS * BATCH]
        self.train(self.egos[: 3 * BATCH])

    def train(self, egos: np.ndarray) -> None:
        train_epoch(self.method, self.optimiser, self.loader, egos, BATCH, self.rng)

    def step_ms(self, threads: int = 1) -> float:
        torch.set_num_threads(threads)
        spent = seconds(lambda: self.train(self.egos))
        torch.set_num_threads(1)
        return 1000 * spent / STEPS

    def product_ms(self) -> float:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            self.train(self.egos)
        events = profile.key_averages()
        return sum(e.self_cpu_time_total for e in events if e.key in PRODUCTS) / 1000 / STEPS


def plain_step_ms(script: Path, name: str, device: str) -> float:
    npz = f"{Folders().data_dir}/{name}.npz"
    command = [sys.executable, script, npz, "--threads=1", f"--device={device}"]
    return 1000 * BATCH / json.loads(subprocess.check_output(command))["egos_per_s"]


def measures(name: str, baseline: Path | None, device: str) -> dict[str, Callable[[], float]]:
    graph = load_dataset(name)
    sage = Trainer(graph, device)
    found: dict[str, Callable[[], float]] = {"sage": sage.step_ms}
    found |= {layer: Trainer(graph, device, encoder=layer).step_ms for layer in ("gat", "gin")}
    found["supervised"] = Trainer(graph, device, "supervised").step_ms
    if device == "cpu" and name == GRAPHS[-1] and (os.cpu_count() or 1) > 1:
        found["two threads"] = lambda: sage.step_ms(2)
    if device == "cpu":
        found["products"] = sage.product_ms
    if baseline:
        found["plain"] = lambda: plain_step_ms(baseline, name, device)
    return found


def rows(baseline: Path | None, device: str) -> Iterator[str]:
    ms = {name: in_turns(measures(name, baseline, device), ROUNDS) for name in GRAPHS}

    def rate(key: str, *names: str) -> float | None:
        if key not in ms[names[0]]:
            return None
        return statistics.geometric_mean(1000 * BATCH / ms[name][key] for name in names)

    for label, names in [*((name, [name]) for name in GRAPHS), ("geometric mean", GRAPHS)]:
        work = f"Egos a second beside plain PyG, {label}"
        yield row(work, rate("sage", *names), rate("plain", *names))
    for work, ours, beside in [
        ("A GAT step beside SAGE's", "gat", "sage"),
        ("A GIN step beside SAGE's", "gin", "sage"),
        ("A `gcensor_paper` step beside a `supervised` one", "sage", "supervised"),
        ("Matrix products beside the whole step", "products", "sage"),
        ("A step on one thread beside two", "sage", "two threads"),
    ]:
        for name, found in ms.items():
            if ours in found and beside in found:
                yield row(f"{work}, {name}", found[ours], found[beside], " ms")
