"""Egos a second of `gcensor_paper` training, sampling included, beside a plain PyG baseline.

    python benchmarks/training_speed.py --baseline plain_pyg.py

Both sides run on one thread with SAGE, two layers of width 64, batches of 64 and a fan-out of 64,
on egos drawn from all nodes. They take turns, so that a busy moment does not favour one.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch

from gcensor_core import Graph, Spec, load_dataset
from gcensor_core.folders import Folders
from gcensor_core.model import make_loader, make_method
from gcensor_core.train import train_epoch

BATCH = 64
SIZES = {
    "method": {"name": "gcensor_paper", "scorer_heads": 4, "scorer_width": 16},
    "encoder": {"name": "sage", "hidden": 64, "layers": 2, "dropout": 0.5, "input_dropout": 0},
    "train": {"fanout": 64},
}


def ours(name: str, graph: Graph, steps: int, seed: int) -> float:
    spec, rng = Spec.parse({"dataset": name, **SIZES}), np.random.default_rng(seed)
    method, loader = make_method(spec, graph), make_loader(spec, graph)
    optimiser = torch.optim.AdamW(method.parameters(), lr=0.01, fused=True)
    egos = rng.permutation(graph.num_nodes)[: steps * BATCH]
    train_epoch(method, optimiser, loader, egos[:BATCH], BATCH, rng)  # compiles the kernels
    started = time.perf_counter()
    train_epoch(method, optimiser, loader, egos, BATCH, rng)
    return len(egos) / (time.perf_counter() - started)


def baseline(script: Path, npz: Path, steps: int) -> float:
    command = [sys.executable, str(script), str(npz), "--threads=1", f"--steps={steps}"]
    return json.loads(subprocess.check_output(command))["egos_per_s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="a script that prints egos_per_s as JSON")
    parser.add_argument("--datasets", nargs="+", default=["cora_ml", "pubmed", "photo"])
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--baseline-steps", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    data_dir = Folders().data_dir
    if args.baseline and data_dir is None:
        parser.error("the baseline reads <name>.npz itself: set GCENSOR_DATA_DIR")
    torch.set_num_threads(1)

    print("| Graph | gcensor_paper | Plain PyG | Ratio |\n|---|---|---|---|")
    ratios = []
    for name in args.datasets:
        graph, mine, theirs = load_dataset(name), [], []
        for seed in range(args.rounds):
            mine.append(ours(name, graph, args.steps, seed))
            if args.baseline:
                theirs.append(
                    baseline(args.baseline, data_dir / f"{name}.npz", args.baseline_steps)
                )
        speed, beside = statistics.median(mine), "- | -"
        if theirs:
            ratios.append(speed / statistics.median(theirs))
            beside = f"{statistics.median(theirs):,.0f} | {ratios[-1]:.1f}"
        print(f"| {name} | {speed:,.0f} | {beside} |", flush=True)
    if ratios:
        print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")


if __name__ == "__main__":
    main()
