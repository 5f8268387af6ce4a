"""One line of the benchmark's table, and how its times are taken."""

import statistics
import time
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
GRAPHS = ("cora_ml", "pubmed", "photo")


def row(work: str, measured: float, baseline: float | None = None, unit: str = "") -> str:
    def shown(value: float) -> str:
        return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"

    beside = " | " if baseline is None else f"{shown(baseline)} | {measured / baseline:.3g}"
    return f"| {work} | {shown(measured)} | {beside} |"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(measures: Mapping[Key, Callable[[], float]], rounds: int) -> dict[Key, float]:
    """Each one's median. They take turns, so that a busy moment does not favour one."""
    found = [{key: measure() for key, measure in measures.items()} for _ in range(rounds)]
    return {key: statistics.median(turn[key] for turn in found) for key in measures}
