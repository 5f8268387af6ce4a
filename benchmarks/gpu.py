"""Checks gcensor on a GPU, times it there beside plain PyG, and writes a profile.

python benchmarks/gpu.py [--out DIR] [part ...]

It runs from a checkout, and needs only the library's dependencies. `--device standin` runs it on
tests/standin.py, whose times mean nothing.
"""

# ruff: noqa: E402  (the imports follow the search path)
import argparse
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = map(str, [ROOT, ROOT / "benchmarks" / "speed", ROOT / "tests"])

import numpy as np
import torch
from figures import in_turns, row, seconds
from plain_pyg import PlainTrainer, sample_ego_graphs
from torch.profiler import ProfilerActivity, profile
from training import Trainer

from device_checks import checks
from gcensor_core import GcensorError, Graph, Predictor, Spec, fit
from gcensor_core.inference.inference import Inference
from gcensor_core.kernels.devices import describe, is_cpu, usable
from gcensor_core.training.allocator import reusing_memory
from gcensor_core.training.loop import train_epoch

PARTS = ("checks", "speed", "profile")
EDGES_A_NODE, FEATURES, CLASSES = 20, 100, 10
LABELLED, EXPLAINED = 4000, 200  # the most training nodes, and nodes in the quality report


def generate(nodes: int) -> Graph:
    """One end of each edge is uniform. The other gives degrees a power-law tail of exponent 3."""
    rng, edges = np.random.default_rng(0), EDGES_A_NODE * nodes
    popular = rng.permutation(nodes)[(nodes * rng.random(edges) ** 2).astype(np.int64)]
    y, x = rng.integers(CLASSES, size=nodes), rng.standard_normal((nodes, FEATURES), np.float32)
    x[np.arange(nodes), y] += 2
    return Graph.from_edges(np.stack([rng.integers(nodes, size=edges), popular]), x, y).pairs_only()


def run_checks(device: torch.device, say: Callable[[str], None]) -> int:
    """The number that failed."""
    found, failed = checks(device), 0
    for name, check in found.items():
        try:
            say(f"- passed in {seconds(check):.1f} s: {name}")
        except Exception:
            say(f"- FAILED: {name}\n\n```\n{traceback.format_exc()}```\n")
            failed += 1
    say(f"\n{len(found) - failed} of {len(found)} checks passed.\n")
    return failed


def train(trainer: Trainer, egos: np.ndarray, batch: int) -> None:
    """It returns once the device has finished, since it fetches the losses."""
    with reusing_memory():
        train_epoch(trainer.method, trainer.optimiser, trainer.loader, egos, batch, trainer.rng)


def step_rows(trainer: Trainer, batch: int, steps: int, rounds: int) -> Iterator[str]:
    """Our time includes the sampling. The baseline's ego-graphs are sampled beforehand."""
    loader, rng = trainer.loader, np.random.default_rng(0)
    egos, data = rng.permutation(loader.graph.num_nodes)[: batch * steps], loader.graph.to_pyg()
    starts = range(0, len(egos), batch)
    sampled = sample_ego_graphs(data, egos, rng)
    plain = PlainTrainer(data, len(loader.graph.classes), str(loader.device))
    work = {
        "ours": lambda: train(trainer, egos, batch),
        "plain": lambda: [plain.step(sampled[start : start + batch]) for start in starts],
        "sampling": lambda: [loader.batch(egos[start : start + batch]) for start in starts],
    }
    timers = {name: lambda run=run: len(egos) / seconds(run) for name, run in work.items()}
    in_turns(timers, 1)  # to warm up
    rate = in_turns(timers, rounds)
    yield row(f"Egos a second beside plain PyG, batches of {batch}", rate["ours"], rate["plain"])
    yield row(
        f"The same beside our sampling alone, batches of {batch}", rate["ours"], rate["sampling"]
    )


def fit_seconds(graph: Graph, device: torch.device | str) -> dict[str, float]:
    """What a job's final fit does with the default method, but for its race and its baselines."""
    share, bundles = min(0.3, LABELLED / graph.num_nodes), []
    settings = {"split": {"train": share, "val": share / 2}, "train": {"epochs": 2}}
    spec = Spec.parse({"dataset": "generated", "method": {"scorer": "effect"}} | settings)
    found = {
        "A fit of two epochs": seconds(lambda: bundles.append(fit(spec, graph, device=device)))
    }
    predictor = Predictor(bundles[0], graph, device=device)
    return found | {
        "Testing": seconds(predictor.evaluate),
        "The quality report": seconds(lambda: predictor.quality(nodes=EXPLAINED)),
    }


def precision_row(trainer: Trainer) -> str:
    """What it costs that a `Predictor` computes in double precision."""
    nodes, spent = np.arange(trainer.loader.graph.num_nodes), []
    for dtype in torch.float64, torch.float32:
        loader = replace(trainer.loader, dtype=dtype)
        weights = {name: weight.to(dtype) for name, weight in trainer.method.state_dict().items()}
        trainer.method.load_state_dict(weights, assign=True)
        inference = Inference(trainer.method.eval(), loader)
        spent.append(min(seconds(lambda run=inference: run.predict(nodes).cpu()) for _ in range(2)))
    return row("Predicting every node in float64 beside float32", *spent, " s")


def speed_rows(graph: Graph, device: torch.device, args: argparse.Namespace) -> Iterator[str]:
    yield "| Work | Measured | Baseline | Ratio |\n|---|---|---|---|"
    trainer = Trainer(graph, str(device))
    for batch in args.batches:
        yield from step_rows(trainer, batch, args.steps, args.rounds)
    yield precision_row(trainer)
    there = fit_seconds(graph, device)
    here = {} if is_cpu(device) else fit_seconds(graph, "cpu")
    for work, spent in there.items():
        yield row(work + " beside one CPU thread" * bool(here), spent, here.get(work), " s")


def write_profile(graph: Graph, device: torch.device, args: argparse.Namespace) -> None:
    trainer, batch = Trainer(graph, str(device)), args.batches[0]
    on_gpu = device.type == "cuda"
    with profile(activities=[ProfilerActivity.CPU, *[ProfilerActivity.CUDA] * on_gpu]) as found:
        train(trainer, trainer.egos[: batch * args.steps], batch)
    found.export_chrome_trace(str(args.out / "trace.json"))
    orders = ["self_device_time_total"] * on_gpu + ["self_cpu_time_total"]
    tables = [found.key_averages().table(order, row_limit=40) for order in orders]
    (args.out / "profile.txt").write_text("\n".join(tables))


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N, cpu or standin")
    parser.add_argument("--out", type=Path, default=Path("build/gpu"), help="for the files")
    parser.add_argument("--nodes", type=int, default=200_000, help="of the generated graph")
    parser.add_argument("--batches", type=int, nargs="+", default=[64, 256], help="their sizes")
    parser.add_argument("--steps", type=int, default=8, help="in one timing")
    parser.add_argument("--rounds", type=int, default=5, help="of which the median counts")
    args = parser.parse_args(arguments)
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}: choose from {', '.join(PARTS)}")
    if args.device == "standin":
        import standin

        standin.install()
    try:
        device = usable(args.device)
    except GcensorError as error:
        parser.error(f"{error} This command takes --device cpu.")
    torch.set_num_threads(1)
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler logs each start and stop
    args.out.mkdir(parents=True, exist_ok=True)
    parts, started, failed = args.parts or PARTS, time.perf_counter(), 0

    with (args.out / "report.md").open("w") as report:

        def say(line: str) -> None:
            """At once, so that a run that is cut short keeps what it has found."""
            for file in sys.stdout, report:
                print(line, file=file, flush=True)

        say(f"{describe(device)}, {os.cpu_count()} CPUs, torch {torch.__version__}\n")
        if "checks" in parts:
            failed = run_checks(device, say)
        if "speed" in parts or "profile" in parts:
            graph = generate(args.nodes)
            say(f"The graph has {graph.num_nodes:,} nodes and {graph.num_edges:,} edges.\n")
        for line in speed_rows(graph, device, args) if "speed" in parts else ():
            say(line)
        if "profile" in parts:
            write_profile(graph, device, args)
        say(f"\nThat took {time.perf_counter() - started:.0f} s. The files are in {args.out}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
