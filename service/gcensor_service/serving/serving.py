"""From a model's name to its answer."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from gcensor_core import Predictor
from gcensor_core.answers.results import Answer
from gcensor_service.base.background import in_background
from gcensor_service.base.errors import QueueFullError, StorageError
from gcensor_service.serving.model_cache import ModelCache
from gcensor_service.serving.resolver import Resolver
from gcensor_service.serving.scheduler import Result, Scheduler
from gcensor_service.storage.caches import CacheTrimmer
from gcensor_service.tracking.registry import Version

DELETIONS_POLL_SECONDS = 0.5


class Serving:
    """Use it from the event loop only. Cancelling `answer` drops its work."""

    def __init__(self, resolver: Resolver, cache: ModelCache, most_open: int) -> None:
        self._resolver, self._cache = resolver, cache
        self._open, self._most_open = 0, most_open
        self.scheduler = Scheduler(most_slow=max(1, most_open // 2))

    async def answer(self, model: str | None, ask: Callable[[Predictor], Answer]) -> dict[str, Any]:
        """The fields of the answer, and as `model` the version that gave it."""
        with self._counted():
            version = await self.resolve(model)
            predictor = await self._cache.get(version.card)
            answer = await self.scheduler.run(lambda: ask(predictor))
        return dict(answer, model=str(version))

    async def resolve(self, model: str | None) -> Version:
        return await self._resolver.resolve(model)

    async def slowly(self, work: Callable[..., Result], *versions: Version) -> Result:
        """Call `work` with each version's predictor, in the slow lane."""
        with self._counted():
            predictors = [await self._cache.get(version.card) for version in versions]
            return await self.scheduler.run_slow(lambda: work(*predictors))

    @contextmanager
    def _counted(self) -> Iterator[None]:
        if self._open >= self._most_open:
            cure = "Try again in a moment, or add replicas. GCENSOR_MAX_OPEN_ANSWERS is the limit."
            raise QueueFullError(f"{self._open} requests wait for an answer already. {cure}", 1)
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1

    async def follow_deletions(self, trimmer: CacheTrimmer) -> NoReturn:
        """Let go of what any replica deletes, in memory and on this machine's disk."""
        behind = False
        while True:
            await asyncio.sleep(DELETIONS_POLL_SECONDS)
            with suppress(StorageError):  # /readyz reports it
                if behind := await in_background(trimmer.trim) or behind:
                    await self._cache.drop_deleted()
                    behind = False

    def close(self) -> None:
        self.scheduler.close()
