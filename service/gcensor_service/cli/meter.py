"""Progress on stderr: a live line in a terminal, and elsewhere a plain one now and then."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table

from gcensor_core.answers.pictures.text import showable
from gcensor_service.cli import display

LINE_SECONDS = 15


@dataclass(frozen=True)
class Work:
    text: str
    done: float = 0
    total: float = 0  # 0 where it is not known
    at_most: bool = False  # early stopping may cut `total` short


class Meter:
    def __init__(self, text: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._work, self._clock = Work(""), clock
        self._started = self._told = self._moved = clock()
        self._first: tuple[float, float] | None = None  # a time, and what was done by then
        self._spinner, self._live = Spinner("dots"), None
        if display.err.is_interactive:
            self._live = Live(console=display.err, transient=True, get_renderable=self._drawn)
        self.update(Work(text))

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self._live:
            self._live.stop()

    def update(self, work: Work) -> None:
        now, before = self._clock(), self._work
        if work.done != before.done:
            self._moved = now
        # The pace counts from the first step's end, as that step also imports and compiles.
        if self._first is None or work.done < self._first[1]:
            self._first = (now, work.done) if work.done else None
        self._work = work
        news = not (work.total and before.total) and work != before  # another stage
        if not self._live and (news or now - self._told >= LINE_SECONDS):
            self._told = now
            display.note(f"{work.text} ({self._times()})")

    def _times(self) -> str:
        now, work = self._clock(), self._work
        spent = f"{duration(now - self._started)} so far"
        if self._first is None or not self._first[1] < work.done < work.total:
            return spent
        pace = (self._moved - self._first[0]) / (work.done - self._first[1])
        left = pace * (work.total - work.done) - min(now - self._moved, pace)
        if left < 1:  # overdue, as while a fit is tested
            return spent
        return f"{spent}, {'up to' if work.at_most else 'about'} {duration(left)} left"

    def _drawn(self) -> RenderableType:
        work, line = self._work, Table.grid(padding=(0, 1))
        bar = ProgressBar(work.total or None, work.done, width=16)
        line.add_row(self._spinner, bar, f"{showable(work.text)} ({self._times()})")
        return line


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
