"""How a driver gets through a time when MLflow is down."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from gcensor_core.base.errors import GcensorError
from gcensor_service.base.errors import StorageError, UnavailableError
from gcensor_service.tracking.tracking import Tracking

RETRY_SECONDS = 2
FAILING_SECONDS = 20  # after which an error from an MLflow that is up counts as permanent
Result = TypeVar("Result")


class MlflowCaller:
    def __init__(self, tracking: Tracking) -> None:
        self.tracking = tracking
        self.waiting: str | None = None  # what for, while a call is being repeated

    def retrying(
        self, call: Callable[[], Result], meanwhile: Callable[[], None] = lambda: None
    ) -> Result:
        """Wait for an MLflow that is down, however long. Give up on one that keeps failing."""
        deadline = math.inf
        while True:
            try:
                result, self.waiting = call(), None
                return result
            except StorageError:  # ours, not MLflow's
                raise
            except UnavailableError as error:
                self.waiting = f"MLflow at {self.tracking.uri}, which will then catch up"
                # MLflow may have come back just after this call failed, so one error is no proof.
                if not self.tracking.can_read():
                    deadline = math.inf
                elif time.monotonic() >= deadline:
                    raise GcensorError(f"{error} Then retry the job.") from error
                else:
                    deadline = min(deadline, time.monotonic() + FAILING_SECONDS)
            meanwhile()
            time.sleep(RETRY_SECONDS)
