"""A generated graph of millions of nodes, memory-mapped, beside one of a tenth of its size."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from os import getpid
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import torch
from figures import in_turns, row, seconds
from training import BATCH, Trainer

from gcensor_core import Bundle, Graph, Predictor, Spec, fit
from gcensor_core.training.allocator import reusing_memory

EDGES_A_NODE, FEATURES, CLASSES = 20, 100, 10
SPEC = {
    "dataset": "generated",
    "inputs": {"edges": False, "labels": False},
    "split": {"train": 0.002, "val": 0.002},
    "train": {"epochs": 1},
}


def generate(nodes: int, folder: Path) -> Graph:
    """One end of each edge is uniform. The other gives degrees a power-law tail of exponent 3."""
    rng, edges = np.random.default_rng(0), EDGES_A_NODE * nodes
    popular = rng.permutation(nodes)[(nodes * rng.random(edges) ** 2).astype(np.int64)]
    y, x = rng.integers(CLASSES, size=nodes), rng.standard_normal((nodes, FEATURES), np.float32)
    x[np.arange(nodes), y] += 2
    Graph.from_edges(np.stack([rng.integers(nodes, size=edges), popular]), x, y).pairs_only().save(
        folder
    )
    return Graph.load(folder)


def ns_an_edge(graph: Graph, device: str) -> Callable[[], float]:
    trainer = Trainer(graph, device)
    batches = trainer.egos.reshape(-1, BATCH)
    edges = np.mean([len(trainer.loader.batch(egos).source) for egos in batches])
    return lambda: 1e6 * trainer.step_ms() / edges


def train(folder: Path, device: str) -> float:
    graph, spec = Graph.load(folder / "large"), Spec.parse(SPEC)
    with reusing_memory():  # as in a trial
        return seconds(lambda: fit(spec, graph, device=device).save(folder / "bundle"))


def serve(folder: Path) -> tuple[float, float]:
    """The seconds of warming up, and the p95 of explaining in ms."""
    graph = Graph.load(folder / "large")
    predictor = Predictor(Bundle.load(folder / "bundle"), graph)
    warming = seconds(predictor.warm_up)
    hub, rng = np.diff(graph.indptr).argmax(), np.random.default_rng(0)
    nodes = [int(hub), *rng.integers(graph.num_nodes, size=99).tolist()]
    times = [seconds(lambda node=node: predictor.explain(node, top=50)) for node in nodes]
    predictor.predict(rng.integers(graph.num_nodes, size=1000).tolist())
    return warming, 1000 * float(np.percentile(times, 95))


def apart(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Its result in a new process, and that process's peak in GB beyond any mapped file."""
    with ProcessPoolExecutor(1, get_context("spawn"), torch.set_num_threads, (1,)) as fresh:
        process, peak = psutil.Process(fresh.submit(getpid).result()), 0
        running = fresh.submit(work, *arguments)
        while not running.done():
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.01)
        return running.result(), peak / 1e9


def rows(nodes: int, device: str) -> Iterator[str]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        sizes = {"large": nodes, "small": nodes // 10}
        graphs = {size: generate(count, folder / size) for size, count in sizes.items()}
        ns = in_turns({size: ns_an_edge(graph, device) for size, graph in graphs.items()}, 3)
        yield row("Generated graph: edges", graphs["large"].num_edges)
        yield row("Generated graph: largest degree", np.diff(graphs["large"].indptr).max())
        work = "Generated graph: training a sampled edge, beside a tenth of the size"
        yield row(work, ns["large"], ns["small"], " ns")
        spent, peak = apart(train, folder, device)
        yield row("Generated graph: a `gcensor` fit of one epoch", spent, unit=" s")
        yield row("Generated graph: its peak memory", peak, unit=" GB")
        (warming, p95), peak = apart(serve, folder)
        yield row("Generated graph: warming up to serve", warming, unit=" s")
        yield row("Generated graph: p95 of `explain`", p95, unit=" ms")
        yield row("Generated graph: peak memory in serving", peak, unit=" GB")
