"""Training steps, sampling included: two layers of width 64, batches of 64, a fan-out of 64."""

import os
import statistics
from collections.abc import Callable, Iterator

import numpy as np
import torch
from figures import GRAPHS, in_turns, row, seconds
from plain_pyg import PlainTrainer, sample_ego_graphs

from gcensor_core import Graph, Spec, load_dataset
from gcensor_core.spec.model import make_loader, make_method
from gcensor_core.training.allocator import reusing_memory
from gcensor_core.training.loop import train_epoch

BATCH, STEPS, ROUNDS = 64, 40, 5
PLAIN_STEPS = 8  # fewer, as each takes far longer
# Dense products, and the sparse and bit products that stand in for them on features.
PRODUCTS = {"aten::mm", "aten::addmm", "aten::bmm"} | {
    f"_{kind}Product{way}" for kind in ("Sparse", "Bit") for way in ("", "Backward")
}


class Trainer:
    """A warmed-up model. Like the baseline, it reads only features, without dropout on them."""

    def __init__(
        self,
        graph: Graph,
        device: str,
        method: str = "gcensor_paper",
        encoder: str = "sage",
        counts: bool = False,
    ) -> None:
        settings = {"method": {"name": method}, "encoder": {"name": encoder, "input_dropout": 0}}
        spec = Spec.parse(
            {"dataset": "any", "inputs": {"edges": counts, "labels": False}} | settings
        )
        torch.manual_seed(0)
        self.method, self.rng = make_method(spec, graph).to(device), np.random.default_rng(0)
        self.loader = make_loader(spec, graph, device)
        self.optimiser = self.method.make_optimiser(0.01, 0.01)
        self.egos = self.rng.permutation(graph.num_nodes)[: STEPS * BATCH]
        self.train(self.egos[: 3 * BATCH])

    def train(self, egos: np.ndarray) -> None:
        with reusing_memory():  # as in a trial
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


def plain_timer(graph: Graph, egos: np.ndarray, device: str) -> Callable[[], float]:
    """Gives the baseline's ms for a step, on the first of the same egos and the same allocator."""
    data = graph.to_pyg()
    ego_graphs = sample_ego_graphs(data, egos[: PLAIN_STEPS * BATCH], np.random.default_rng(0))
    batches = [ego_graphs[first : first + BATCH] for first in range(0, len(ego_graphs), BATCH)]
    trainer = PlainTrainer(data, len(graph.classes), device)

    def step_ms() -> float:
        with reusing_memory():
            trainer.step(batches[-1])  # to warm up
            return 1000 * seconds(lambda: list(map(trainer.step, batches))) / len(batches)

    return step_ms


def measures(name: str, device: str) -> dict[str, Callable[[], float]]:
    graph = load_dataset(name)
    sage = Trainer(graph, device)
    found: dict[str, Callable[[], float]] = {"sage": sage.step_ms}
    found |= {layer: Trainer(graph, device, encoder=layer).step_ms for layer in ("gat", "gin")}
    found["counts"] = Trainer(graph, device, counts=True).step_ms
    found["supervised"] = Trainer(graph, device, "supervised").step_ms
    if device == "cpu" and name == GRAPHS[-1] and (os.cpu_count() or 1) > 1:
        found["two threads"] = lambda: sage.step_ms(2)
    if device == "cpu":
        found["products"] = sage.product_ms
    found["plain"] = plain_timer(graph, sage.egos, device)
    return found


def rows(device: str) -> Iterator[str]:
    ms = {name: in_turns(measures(name, device), ROUNDS) for name in GRAPHS}

    def rate(key: str, *names: str) -> float:
        return statistics.geometric_mean(1000 * BATCH / ms[name][key] for name in names)

    for label, names in [*((name, [name]) for name in GRAPHS), ("geometric mean", GRAPHS)]:
        work = f"Egos a second beside plain PyG, {label}"
        yield row(work, rate("sage", *names), rate("plain", *names))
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
