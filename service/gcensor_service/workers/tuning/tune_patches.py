"""Changes to Tune for which it has no hook. They wrap private methods, so Ray is pinned exactly."""

import time
from collections.abc import Callable
from typing import Any

from ray.air.execution._internal.actor_manager import RayActorManager
from ray.exceptions import OutOfMemoryError, RayActorError, RayError, RayTaskError
from ray.tune.execution.tune_controller import TuneController

from gcensor_service.workers.tuning.crashes import EVICTED


def survive_evictions() -> None:
    """Have Tune treat an actor that Ray's memory monitor killed as any other dead actor.

    Tune knows only task and actor errors, and ends the whole job on Ray's `OutOfMemoryError`.
    """
    failed = RayActorManager._actor_task_failed

    def as_actor_error(self: Any, tracked_actor_task: Any, exception: Exception) -> None:
        known = isinstance(exception, RayActorError | RayTaskError)
        if isinstance(exception, RayError) and not known:
            cause = EVICTED.message if isinstance(exception, OutOfMemoryError) else ""
            exception = RayActorError(error_msg=f"{cause}\n{exception}")
        failed(self, tracked_actor_task, exception)

    RayActorManager._actor_task_failed = as_actor_error  # type: ignore[method-assign]


def free_idle_actors(must_yield: Callable[[], bool]) -> None:
    """Have Tune give an idle actor's resources back when another job is waiting for them.

    Tune keeps one for its next trial, and with no trial left it stops its loop until there is one.
    """
    clean_up, update = TuneController._cleanup_cached_actors, TuneController._update_trial_queue

    def clean_up_all(self: Any, force_all: bool = False) -> None:
        clean_up(self, force_all or (not self._staged_trials and must_yield()))

    def update_briefly(self: Any, blocking: bool = False, timeout: int = 0) -> bool:
        added = update(self)
        if blocking and not added:
            time.sleep(0.1)
        return added

    TuneController._cleanup_cached_actors = clean_up_all  # type: ignore[method-assign]
    TuneController._update_trial_queue = update_briefly  # type: ignore[method-assign]
