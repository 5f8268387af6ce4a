"""Watching one fit's time and memory from a thread, so that a limit holds inside an epoch too."""

import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import psutil

from gcensor_core.spec.resources import Failure, Resources

GB = 10**9
POLL_SECONDS = 0.05
LESS_MEMORY = "Lower train.batch_size, train.fanout or encoder.hidden"
# torch's CPU allocator and the CUDA libraries raise a plain RuntimeError.
REFUSED_ALLOCATION = re.compile(
    r"can't allocate memory|not enough memory|out of memory|std::bad_alloc|_ALLOC_FAILED"
)


class Watch:
    """The peak resident memory of this process, and the time, since the block was entered.

    A running torch call cannot be interrupted, so `on_breach` is expected to end the process.
    """

    def __init__(
        self, limits: Resources, on_breach: Callable[[Failure], object], spent: float = 0
    ) -> None:
        """`spent` is the seconds that count from before a checkpoint."""
        self._limits, self._on_breach, self._spent = limits, on_breach, spent
        self._process, self._left = psutil.Process(), threading.Event()
        self._thread = threading.Thread(target=self._poll, name="limits", daemon=True)
        self.peak_gb = self.seconds = 0.0

    def __enter__(self) -> Self:
        self._exact, self._started = _reset_high_water_mark(), time.monotonic() - self._spent
        self._thread.start()
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._left.set()
        self._thread.join()
        if raised is None:
            self._check()

    def _poll(self) -> None:
        while not self._left.wait(POLL_SECONDS):
            self._check()

    def _check(self) -> None:
        used = _high_water_mark() if self._exact else self._process.memory_info().rss
        self.peak_gb, self.seconds = max(self.peak_gb, used / GB), time.monotonic() - self._started
        memory, minutes = self._limits.memory_gb, self._limits.minutes
        if memory is not None and self.peak_gb > memory:
            cause = f"It used more than resources.memory_gb, which is {memory:g}."
            cure = f"{LESS_MEMORY}, or raise the limit."
            self._on_breach(Failure(kind="out_of_memory", message=f"{cause} {cure}"))
        elif minutes is not None and self.seconds > 60 * minutes:
            cause = f"It trained for longer than resources.minutes, which is {minutes:g}."
            cure = "Lower train.epochs, or raise the limit."
            self._on_breach(Failure(kind="out_of_time", message=f"{cause} {cure}"))


def refused_memory(error: BaseException) -> Failure | None:
    """The failure that `error` stands for, if Python or torch could not allocate."""
    if isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and REFUSED_ALLOCATION.search(str(error))
    ):
        detail = str(error).partition("\n")[0] or type(error).__name__
        message = f"It ran out of memory. {LESS_MEMORY}. ({detail})"
        return Failure(kind="out_of_memory", message=message)
    return None


def _reset_high_water_mark() -> bool:
    """Whether Linux now tracks the peak afresh. Elsewhere it is sampled, and may miss a spike."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
        return _high_water_mark() > 0
    except OSError:
        return False


def _high_water_mark() -> int:
    found = re.search(rb"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_bytes())
    return 1024 * int(found[1]) if found else 0
