"""From a model's name to its version: by MLflow, or by its last answers while it is down."""

import asyncio
import logging
import math
import threading
from contextlib import suppress
from time import monotonic

from gcensor_core.base.errors import InputError, NotFoundError
from gcensor_service.base.background import in_background
from gcensor_service.base.errors import UnavailableError
from gcensor_service.tracking.registry import Registry, Version, pick

logger = logging.getLogger(__name__)

# MLflow counts as down after this many seconds without an answer to anyone, with and without a
# cached answer to fall back on. An MLflow that is only busy still answers some requests.
TIMEOUT, TIMEOUT_WITHOUT_FALLBACK = 3.0, 30.0
RETRY_SECONDS = 1.0  # between lookups while MLflow hangs
POLL_SECONDS = 0.25  # how long a request waits for such a lookup
FRESH_SECONDS = 1.0  # how long a lookup is cached: it takes longer than explaining a node


class RememberingRegistry(Registry):
    def __init__(self, uri: str) -> None:
        super().__init__(uri)
        self._names: set[str] | None = None
        self._known: dict[str, list[Version]] = {}
        self._asked: dict[str | None, float] = {}  # when, for each name and under None for the list
        self._lock = threading.Lock()

    def names(self) -> list[str]:
        asked, names = monotonic(), super().names()
        self._names, self._asked[None] = set(names), asked
        return names

    def versions_of(self, name: str) -> list[Version]:
        try:
            asked, versions = monotonic(), super().versions_of(name)
        except NotFoundError:
            self._known.pop(name, None)
            raise
        with self._lock:  # a slow lookup must not undo a promotion that came after it
            if asked >= self._asked.get(name, asked):
                self._known[name], self._asked[name] = versions, asked
        if name not in (self._names or ()):  # so that `recall` knows whether it is the only one
            self.names()
        return versions

    def recall(self, model: str | None) -> Version | None:
        """What `resolve` would give by the last answers, if they suffice."""
        with suppress(KeyError, InputError):
            return pick(model, lambda: sorted(self._names or ()), self._known.__getitem__)
        return None

    def age(self, model: str | None, version: Version) -> float:
        """The seconds since MLflow was asked for what led `recall` to this version."""
        keys = [version.name] if model else [version.name, None]
        return monotonic() - min(self._asked.get(key, -math.inf) for key in keys)


class Resolver:
    """Lives on the event loop, so it needs no lock, and a waiting request holds no worker."""

    def __init__(self, registry: RememberingRegistry) -> None:
        self._registry = registry
        self._silent_since: float | None = None
        self._asked_at, self._down = 0.0, False
        self._renewing: dict[str | None, asyncio.Future[Version]] = {}

    async def resolve(self, model: str | None) -> Version:
        """Aliases move, so MLflow is asked again. Steady traffic asks early, and never waits."""
        known = self._registry.recall(model)
        if known and (age := self._registry.age(model, known)) < FRESH_SECONDS:
            key = model and known.name
            if age > FRESH_SECONDS / 2 and key not in self._renewing:
                self._renewing[key] = in_background(lambda: self._registry.resolve(model))
                self._renewing[key].add_done_callback(lambda _: self._renewing.pop(key))
            return known
        try:
            return await self._ask(model, TIMEOUT if known else TIMEOUT_WITHOUT_FALLBACK)
        except UnavailableError as error:
            if not self._down:
                logger.warning("Serving the last known aliases until MLflow is back: %s", error)
            self._down = True
            if known is None:
                raise
            return self._registry.recall(model) or known

    async def _ask(self, model: str | None, timeout: float) -> Version:
        if self._silence() < timeout or monotonic() - self._asked_at > RETRY_SECONDS:
            asked = self._asked_at = monotonic()
            lookup = in_background(lambda: self._registry.resolve(model))
            lookup.add_done_callback(lambda done: self._record_outcome(done, asked))
            while not (await asyncio.wait([lookup], timeout=POLL_SECONDS))[0]:
                self._silent_since = self._silent_since or monotonic() - POLL_SECONDS
                if self._silence() >= timeout:
                    break
            if lookup.done():
                return lookup.result()
        raise UnavailableError(
            f"MLflow does not answer: it has been silent for {self._silence():.0f} s. "
            "Check that it runs."
        )

    def _record_outcome(self, lookup: asyncio.Future[Version], asked: float) -> None:
        if lookup.cancelled():
            return
        if not isinstance(lookup.exception(), UnavailableError):
            if self._down:
                logger.info("MLflow answers again")
            self._silent_since, self._down = None, False
        elif monotonic() - asked < TIMEOUT:  # a refusal, which is cheap to get again
            self._silent_since = None

    def _silence(self) -> float:
        return 0 if self._silent_since is None else monotonic() - self._silent_since
