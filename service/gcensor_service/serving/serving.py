"""From a model's name to its answer."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from gcensor_core import Predictor
from gcensor_core.answers.results import Answer
from gcensor_service.base.errors import QueueFullError
from gcensor_service.serving.model_cache import ModelCache
from gcensor_service.serving.resolver import Resolver

# Much of an answer holds the GIL, so more threads only keep the event loop waiting. With one,
# a large request would hold up all others.
THREADS = 2


class Serving:
    """Lives on the event loop."""

    def __init__(self, resolver: Resolver, cache: ModelCache, most_open: int) -> None:
        self._resolver, self._cache = resolver, cache
        self._open, self._most_open = 0, most_open
        # Not the other routes' threads, which may all be waiting for a part that hangs. An answer
        # is too small to gain from torch's threads, which would spin on the trials' cores.
        self._threads = ThreadPoolExecutor(THREADS, "answer", torch.set_num_threads, (1,))

    async def answer(self, model: str | None, ask: Callable[[Predictor], Answer]) -> dict[str, Any]:
        """The fields of the answer, and as `model` the version that gave it."""
        if self._open >= self._most_open:
            cure = "Try again in a moment, or add replicas. GCENSOR_MAX_OPEN_ANSWERS is the limit."
            raise QueueFullError(f"{self._open} requests wait for an answer already. {cure}", 1)
        self._open += 1
        try:
            version = await self._resolver.resolve(model)
            predictor = await self._cache.get(version.card)
            answer = await asyncio.wrap_future(self._threads.submit(ask, predictor))
        finally:
            self._open -= 1
        return dict(answer, model=str(version))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
