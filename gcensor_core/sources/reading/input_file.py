"""One of the caller's files: what to call it, how to read it and how to complain about it."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.sources.options import Limits, ReadOptions, TooLargeError


@dataclass(frozen=True)
class InputFile:
    field: str  # nodes, edges or graph
    path: Path  # may be a scratch file, so it is never shown
    name: str
    options: ReadOptions
    limits: Limits
    warnings: list[str]  # shared by the files of one graph
    type: str = ""  # of a table that is one of several: `user`, `rates` or `user:rates:item`

    @property
    def key(self) -> str:
        """The field of an error about this file."""
        return f"{self.field}.{self.type}" if self.type else self.field

    @property
    def relation(self) -> str:
        """The type of a table of edges, without the types that it joins."""
        return self.type.split(":")[1] if self.joins else self.type

    @property
    def joins(self) -> list[str]:
        """The types of the source and of the target, if the table's type says them."""
        return self.type.split(":")[::2] if ":" in self.type else []

    @property
    def fewest_columns(self) -> int:
        """A type of node may have nothing but its ids."""
        return 1 if self.type and self.field == "nodes" else 2

    @property
    def header_row(self) -> int | None:
        return getattr(self.options, f"{self.field}_header")

    def text(self, data: bytes) -> str:
        encoding = self.options.encoding
        try:
            return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8-sig").read()
        except UnicodeError:
            raise InputError(
                "encoding",
                f"{self.name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or set encoding "
                "to the one it has, such as cp1252 (Western Windows), utf-16 or gbk.",
            ) from None

    def error(self, message: str) -> InputError:
        return InputError(self.key, message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def require_bytes(self, size: int) -> None:
        self._require(size, self.limits.unpacked_bytes, "bytes when unpacked")

    def require_cells(self, rows: int, columns: int) -> None:
        self._require(columns, self.limits.columns, "columns")
        self._require(rows * columns, self.limits.cells, "cells")

    def _require(self, amount: int, limit: int, what: str) -> None:
        if amount > limit:
            raise TooLargeError(
                self.key,
                f"{self.name} has more than {limit:,} {what}. Make it smaller, or raise the limit.",
            )

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Around another library's parser: on damaged input, they raise nearly anything."""
        try:
            yield
        except InputError:
            raise
        except MemoryError as error:
            message = f"{self.name} does not fit in memory. Make it smaller."
            raise TooLargeError(self.key, message) from error
        except Exception as error:
            reason = str(error).partition("\n")[0][:160] or type(error).__name__
            raise self.error(
                f"{self.name} cannot be read as {kind} ({reason}). Correct that, or save the file "
                "again if it is damaged or cut short."
            ) from error


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few, quoted."""
    names = list(values)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
