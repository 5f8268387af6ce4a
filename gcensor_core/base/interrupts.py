"""Lets a caller pause or abandon a long computation between its passes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_HANDLER = ContextVar[Callable[[], None] | None]("interrupt_handler", default=None)


@contextmanager
def between_passes(handler: Callable[[], None]) -> Iterator[None]:
    """Run `handler` at this thread's interruption points. It may wait, or raise to abandon."""
    token = _HANDLER.set(handler)
    try:
        yield
    finally:
        _HANDLER.reset(token)


def interruption_point() -> None:
    """Call this where no lock is held and no shared state is half written."""
    if handler := _HANDLER.get():
        handler()


def interruptible(items: Iterable[T]) -> Iterator[T]:
    """The items, with an interruption point after every thousand."""
    for count, item in enumerate(items, 1):
        yield item
        if count % 1000 == 0:
            interruption_point()
