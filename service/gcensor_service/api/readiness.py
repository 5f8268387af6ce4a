"""Which parts of the service are down."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from gcensor_service.base.background import in_background

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 3.0  # for all parts together


class Readiness:
    """Anyone may ask, so a part that hangs holds one thread, and the causes go to the log only."""

    def __init__(self, checks: Mapping[str, Callable[[], object]]) -> None:
        """A check raises if its part is down."""
        self._checks = checks
        self._running: dict[str, asyncio.Future[object]] = {}
        self._causes: dict[str, str] = {}

    async def down(self) -> list[str]:
        for part, check in self._checks.items():
            if part not in self._running or self._running[part].done():
                self._running[part] = in_background(check)
        asked = dict(self._running)
        await asyncio.wait(asked.values(), timeout=TIMEOUT_SECONDS)
        causes = {
            part: str(check.exception()) if check.done() else f"No answer in {TIMEOUT_SECONDS:g} s."
            for part, check in asked.items()
            if not check.done() or check.exception()
        }
        for part, cause in causes.items() - self._causes.items():
            logger.warning("%s is not ready: %s", part, cause)
        self._causes = causes
        return list(causes)
