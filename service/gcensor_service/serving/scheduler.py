"""Runs answers on threads, so that slow ones never hold up quick ones."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from gcensor_core.base.interrupts import between_passes
from gcensor_service.base.errors import QueueFullError

Result = TypeVar("Result")

THREADS = 2  # in each lane. Much of an answer holds the GIL, so more would only slow the others.
QUICK_SECONDS = 0.05  # of CPU time, after which an answer counts as slow


class _Interrupted(Exception):
    """The answer has used up its time, or nobody waits for it."""


class Scheduler:
    """Every answer starts in the quick lane. One that proves slow starts again in the slow lane.

    Answers change nothing, so they can be repeated. Pausing them instead would keep the memory of
    every waiting one. Cancelling `run` drops the work, at the latest after its current pass.
    """

    def __init__(self, most_slow: int) -> None:
        self._slow_open, self._most_slow = 0, most_slow
        # Not the other routes' threads, which may all be waiting for a part that hangs. Torch gets
        # one thread: an answer is too small to gain from more, and they would slow the trials.
        self._quick, self._slow = (
            ThreadPoolExecutor(THREADS, name, torch.set_num_threads, (1,))
            for name in ("quick answer", "slow answer")
        )

    async def run(self, work: Callable[[], Result]) -> Result:
        try:
            return await _run(self._quick, work, QUICK_SECONDS)
        except _Interrupted:
            pass  # leaving this block frees the first attempt's arrays
        return await self.run_slow(work)

    async def run_slow(self, work: Callable[[], Result]) -> Result:
        if self._slow_open >= self._most_slow:
            raise QueueFullError(
                f"This is a slow request, and {self._slow_open} others are open. Try again in a "
                "moment, or add replicas. The limit is half of GCENSOR_MAX_OPEN_ANSWERS.",
                1,
            )
        self._slow_open += 1
        try:
            return await _run(self._slow, work, math.inf)
        finally:
            self._slow_open -= 1

    def close(self) -> None:
        for lane in (self._quick, self._slow):
            lane.shutdown(wait=False, cancel_futures=True)


async def _run(lane: ThreadPoolExecutor, work: Callable[[], Result], seconds: float) -> Result:
    abandoned = threading.Event()

    def interruptibly() -> Result:
        deadline = time.thread_time() + seconds

        def check() -> None:
            if abandoned.is_set() or time.thread_time() > deadline:
                raise _Interrupted

        with between_passes(check):
            return work()

    try:
        return await asyncio.wrap_future(lane.submit(interruptibly))
    finally:
        abandoned.set()
