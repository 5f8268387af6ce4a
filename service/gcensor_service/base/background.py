"""Calls that may hang, kept out of the threads that serve requests."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def in_background(call: Callable[[], Result]) -> asyncio.Future[Result]:
    """On a daemon thread: an executor would wait for a hung call before the process could exit."""
    outcome = Future[Result]()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    future = asyncio.wrap_future(outcome)
    # Its caller may have stopped waiting, and asyncio reports an error that nobody has read.
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future
