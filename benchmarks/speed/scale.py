"""A default fit and its answers on a generated graph, beside those on a tenth of that graph.

Both graphs have the same number of labelled nodes and the same mean degree. Each piece of work
runs in a new process, which has done its imports.
"""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import torch
from figures import row, seconds

from gcensor_core import Bundle, Graph, Predictor, Spec, fit
from gcensor_core.training.allocator import reusing_memory

EDGES_A_NODE, COLUMNS, LABELLED, CLASSES = 10, 8, 10_000, 4
LATE_IMPORTS = "torch._dynamo", "sklearn.linear_model"  # their seconds would flatter the ratio
Figures = dict[str, Any]


def generate(nodes: int) -> dict[str, Any]:
    """The arguments of `Graph.from_edges`. Nothing but the two edge columns tells a label.

    One bit of the label raises the amounts that a node receives, and the other the ratings that
    it gives. Sources are uniform, and the targets' degrees have a power-law tail of exponent 3.
    """
    rng, edges = np.random.default_rng(0), EDGES_A_NODE * nodes
    ends = rng.integers(nodes, size=(2, edges), dtype=np.int32)
    order = rng.permutation(nodes).astype(np.int32)
    for part in np.array_split(ends[1], 100):
        part[:] = order[(nodes * rng.random(len(part)) ** 2).astype(np.int32)]
    kind = rng.integers(CLASSES, size=nodes, dtype=np.int8)
    amount, rating = rng.standard_normal((2, edges), np.float32)
    amount += (kind % 2)[ends[1]]
    rating += (kind // 2)[ends[0]]
    y, labelled = np.full(nodes, -1), rng.choice(nodes, min(LABELLED, nodes), replace=False)
    y[labelled] = kind[labelled]
    noise = {f"noise_{i}": rng.standard_normal(nodes, np.float32) for i in range(COLUMNS)}
    columns = pa.table({"amount": np.exp(amount, out=amount), "rating": rating})
    return {
        "edge_index": ends,
        "x": None,
        "y": y,
        "ids": (f"account-{row}" for row in range(nodes)),
        "table": pa.table(noise),
        "edge_columns": columns,
    }


def build(folder: Path, nodes: int) -> Figures:
    arrays = generate(nodes)
    started = time.process_time()
    graph = Graph.from_edges(**arrays)
    del arrays
    graph.save(folder / "graph")
    return {
        "cpu": time.process_time() - started,
        "edges": len(graph.edge_table),
        "degree": np.diff(graph.indptr).max(),
        "files": sum(file.stat().st_size for file in (folder / "graph").iterdir()) / 1e9,
    }


def train(folder: Path, device: str) -> Figures:
    for module in LATE_IMPORTS:
        import_module(module)
    started, epochs = time.process_time(), []
    graph = Graph.load(folder / "graph")
    with reusing_memory():  # as in a trial
        spec = Spec(dataset="generated")
        bundle = fit(spec, graph, lambda _: epochs.append(time.process_time()), device=device)
    predictor = Predictor(bundle, graph)
    predictor.explain("account-0", top=50)
    cpu = time.process_time() - started
    bundle.save(folder / "bundle")
    return {
        "cpu": cpu,
        "epochs": epochs,
        "model": f"{bundle.spec.method.scorer}, {bundle.spec.encoder.layers} layers",
        "accuracy": 100 * predictor.evaluate("test")["accuracy"],
    }


def serve(folder: Path) -> Figures:
    started, cpu = time.perf_counter(), time.process_time()
    graph = Graph.load(folder / "graph")
    predictor = Predictor(Bundle.load(folder / "bundle"), graph)
    predictor.warm_up()  # as the service does
    predictor.explain("account-0", top=50)
    first, cpu = time.perf_counter() - started, time.process_time() - cpu
    hub, rng = np.diff(graph.indptr).argmax(), np.random.default_rng(1)
    nodes = list(map(graph.id_of, [hub, *rng.integers(graph.num_nodes, size=199)]))
    times = [seconds(lambda node=node: predictor.explain(node, top=50)) for node in nodes]
    predictor.predict(list(map(graph.id_of, rng.integers(graph.num_nodes, size=1000))))
    return {"first": first, "cpu": cpu, "p95": 1000 * float(np.percentile(times, 95))}


def verify(folder: Path) -> Figures:
    """As on a machine that has not yet verified these files."""
    os.environ["GCENSOR_CACHE_DIR"] = str(folder / "cache")
    return {"seconds": seconds(lambda: Graph.load(folder / "graph"))}


def apart(work: Callable[..., Figures], *arguments: Any) -> Figures:
    """Its figures from a new process, with that process's peak in GB beyond any mapped file."""
    with ProcessPoolExecutor(1, get_context("spawn"), start) as fresh:
        process, peak = psutil.Process(fresh.submit(os.getpid).result()), 0
        running = fresh.submit(work, *arguments)
        while not running.done():
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)
        return running.result() | {"peak": peak / 1e9}


def start() -> None:
    """Naming this function makes a new process import this file, before anything is timed."""
    torch.set_num_threads(1)


def measure(nodes: int, device: str) -> list[Figures]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        works = (build, folder, nodes), (train, folder, device), (serve, folder), (verify, folder)
        return [apart(*work) for work in works]


def rows(nodes: int, device: str) -> Iterator[str]:
    """The baseline of each is the graph of a tenth of the size."""
    measure(1000, device)  # so that no kernel is compiled while it is timed
    small, large = measure(nodes // 10, device), measure(nodes, device)
    built, trained, served, verified = zip(large, small, strict=True)
    shared = min(len(figures["epochs"]) for figures in trained)
    for figures in trained:
        epochs = figures["epochs"]
        figures |= {"alike": figures["cpu"] - epochs[-1] + epochs[shared - 1], "count": len(epochs)}
    models = " beside ".join(figures["model"] for figures in trained)
    for work, pair, key, unit in (
        ("directed edges", built, "edges", ""),
        ("largest degree", built, "degree", ""),
        ("its files", built, "files", " GB"),
        ("CPU time to build it from arrays and save it", built, "cpu", " s"),
        ("peak memory of that, with those arrays", built, "peak", " GB"),
        (f"CPU time to load, fit and answer once ({models})", trained, "cpu", " s"),
        ("the fit's epochs", trained, "count", ""),
        (f"that CPU time, had both stopped after {shared} epochs", trained, "alike", " s"),
        (f"test accuracy, where chance is {1 / CLASSES:.0%}", trained, "accuracy", "%"),
        ("peak memory in training", trained, "peak", " GB"),
        ("from loading to the first answer, in a new process", served, "first", " s"),
        ("the CPU time of that", served, "cpu", " s"),
        ("loading on a machine that must first verify the files", verified, "seconds", " s"),
        ("p95 of `explain`", served, "p95", " ms"),
        ("peak memory in serving", served, "peak", " GB"),
    ):
        yield row(f"Generated graph: {work}", *(figures[key] for figures in pair), unit)
