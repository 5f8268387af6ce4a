"""One page of a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

DEFAULT_LIMIT, MAX_LIMIT = 100, 1000
MAX_OFFSET = 2**31 - 1  # Postgres's integer

Item = TypeVar("Item")


@dataclass(frozen=True)
class Window:
    offset: int = 0
    limit: int = DEFAULT_LIMIT

    def of(self, items: Sequence[Item]) -> list[Item]:
        return list(items[self.offset : self.offset + self.limit])

    def next_offset(self, total: int) -> int | None:
        return end if (end := self.offset + self.limit) < total else None
