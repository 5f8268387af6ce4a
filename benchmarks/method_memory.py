"""Each method's peak memory while it trains on a generated graph, in a process of its own.

python benchmarks/method_memory.py [--nodes 50000] [method/protocol ...]
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import torch

from gcensor_core import Graph, Spec, fit
from gcensor_core.methods import METHODS
from gcensor_core.training.allocator import reusing_memory

MEAN_DEGREE, FEATURES, CLASSES = 10, 500, 10
VARIANTS = [f"{name}/{p}" for name, m in METHODS.built_in.items() for p in m.Config.protocols]


def generate(nodes: int) -> Graph:
    """Dense features, and heavy-tailed degrees: the largest hub has over a thousand edges."""
    rng = np.random.default_rng(0)
    edges = nodes * MEAN_DEGREE // 2
    ends = np.stack([rng.integers(nodes, size=edges), nodes * rng.random(edges) ** 2])
    y = rng.integers(CLASSES, size=nodes)
    x = rng.standard_normal((nodes, FEATURES), np.float32)
    x[np.arange(nodes), y] += 2
    return Graph.from_edges(ends.astype(np.int64), x, y).pairs_only()


def measure(variant: str, nodes: int) -> tuple[float, float]:
    """GB and seconds, for one epoch with the default settings, its validation and any probe."""
    torch.set_num_threads(1)
    name, protocol = variant.split("/")
    spec = {
        "dataset": "generated",
        "inputs": {"edges": False, "labels": False},
        "split": {"train": 0.1, "val": 0.1},
        "train": {"epochs": 1},
    }
    graph, started = generate(nodes), time.process_time()
    with reusing_memory(large=protocol != "linear_probe"):  # as in a trial
        fit(Spec.parse(spec | {"method": {"name": name, "protocol": protocol}}), graph)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return peak / 1e9, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=VARIANTS)
    parser.add_argument("--nodes", type=int, default=50_000)
    arguments = parser.parse_args()
    print("| Method | Peak memory, GB | CPU seconds |\n|---|---|---|")
    for variant in arguments.variants:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak, seconds = fresh.submit(measure, variant, arguments.nodes).result()
        print(f"| {variant} | {peak:.2f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
