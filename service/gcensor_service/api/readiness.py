"""Which parts of the service are down."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from gcensor_service.base.background import in_background

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 3.0  # for all parts together


class Readiness:
    """It needs no token, so a check that hangs is not started twice, and causes are only logged."""

    def __init__(self, checks: Mapping[str, Callable[[], object]]) -> None:
        """Each key says what is wrong if its check raises."""
        self._checks = checks
        self._running: dict[str, asyncio.Future[object]] = {}
        self._causes: dict[str, str] = {}

    async def faults(self) -> list[str]:
        for fault, check in self._checks.items():
            if fault not in self._running or self._running[fault].done():
                self._running[fault] = in_background(check)
        asked = dict(self._running)
        await asyncio.wait(asked.values(), timeout=TIMEOUT_SECONDS)
        causes = {
            fault: str(check.exception())
            if check.done()
            else f"No answer in {TIMEOUT_SECONDS:g} s."
            for fault, check in asked.items()
            if not check.done() or check.exception()
        }
        for fault, cause in causes.items() - self._causes.items():
            logger.warning("%s Cause: %s", fault, cause)
        self._causes = causes
        return list(causes)
