"""Prints the figures of docs/speed.md beside their baselines. Run it on an idle machine.

python benchmarks/speed [--device cuda] [part ...]
"""

import argparse
import os
import platform
import re
from pathlib import Path

import demo
import prediction
import scale
import served
import torch
import training

PARTS = ("training", "prediction", "service", "scale", "demo")


def hardware(device: str) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    cpu = f"{os.cpu_count()} CPUs ({found[1] if found else platform.processor()})"
    gpu = "" if device == "cpu" else f", {torch.cuda.get_device_name()}"
    return f"{cpu}{gpu}, torch {torch.__version__}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="for training")
    parser.add_argument("--nodes", type=int, default=10_000_000, help="of the generated graph")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}: choose from {', '.join(PARTS)}")
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU: leave --device out, or install torch's CUDA build")
    torch.set_num_threads(1)
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler logs each start and stop

    parts = {
        "training": lambda: training.rows(args.device),
        "prediction": prediction.rows,
        "service": served.rows,
        "scale": lambda: scale.rows(args.nodes, args.device),
        "demo": demo.rows,
    }
    print(f"{hardware(args.device)}\n\n| Work | Measured | Baseline | Ratio |\n|---|---|---|---|")
    for name in args.parts or PARTS:
        for row in parts[name]():
            print(row, flush=True)


if __name__ == "__main__":
    main()
