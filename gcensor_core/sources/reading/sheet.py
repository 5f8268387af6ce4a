"""A table as any reader gives it: named columns, whose rows know their place in the file."""

import difflib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import as_text, flags, is_list, is_text, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.sources.reading.input_file import InputFile, counted, listing
from gcensor_core.sources.reading.names import is_index, key


@dataclass(frozen=True)
class Sheet:
    file: InputFile
    header: list[str] | None  # None: unknown so far, and perhaps the first row
    columns: list[pa.Array]  # text is trimmed, and null where blank
    rows: np.ndarray
    delimiter: str = ""
    noun: str = "row"

    @classmethod
    def from_grid(
        cls, file: InputFile, columns: list[pa.Array], rows: np.ndarray, delimiter: str = ""
    ) -> Self:
        """Without the empty rows, and the empty columns on either side."""
        used = [place for place, column in enumerate(columns) if column.null_count < len(column)]
        if len(used) < file.fewest_columns:
            raise file.error(
                f"{file.name} has one column only. Nodes need an id and a label, and edges two "
                "ends."
            )
        return cls(file, None, columns[used[0] : used[-1] + 1], rows, delimiter).without_blanks()

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> list[str]:
        """Distinct in any letter case, and never blank."""
        names: dict[str, str] = {}
        for place, title in enumerate(self.header or [""] * len(self.columns), 1):
            name = " ".join(title.split()) or f"column_{place}"
            while fold(name) in names:
                name = f"{name}_{place}"
            names[fold(name)] = name
        return list(names.values())

    @property
    def item(self) -> str:
        """What a row stands for."""
        return "edge" if self.noun == "edge" or self.file.field == "edges" else "node"

    @property
    def has_index(self) -> bool:
        """Whether the first column is the one that pandas or R adds."""
        return self.header is not None and any(self.header) and is_index(self.header[0])

    def first_cells(self) -> list[str]:
        return [column[0].as_py() or "" for column in self.columns]

    def with_header(self, present: bool) -> Self:
        if not present:
            return replace(self, header=[""] * len(self.columns))
        header = self.first_cells()
        sheet = replace(
            self, header=header, columns=[c[1:] for c in self.columns], rows=self.rows[1:]
        )
        again = np.ones(len(sheet), bool)
        for title, column in zip(header, sheet.columns, strict=True):
            if title and again.any():
                again &= flags(pc.equal(column, title))
        if again.any() and not all(title.isdigit() for title in header if title):
            times = counted(int(again.sum()), "more time")
            self.file.warn(f"The header occurs {times} in {self.file.name}, and was skipped.")
            return sheet.keep(~again)
        return sheet

    def keep(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        chosen = pa.array(mask)
        return replace(self, columns=[c.filter(chosen) for c in self.columns], rows=self.rows[mask])

    def without_blanks(self) -> Self:
        filled = np.zeros(len(self), bool)
        for column in self.columns:
            if not column.null_count:
                return self
            filled |= flags(column.is_valid())
        return self.keep(filled)

    def text(self, place: int, option: str) -> pa.Array:
        column = self.columns[place]
        if is_list(column.type):
            cause = f"The column {quoted(self.names[place])} holds lists of several values."
            raise InputError(option, f"{cause} Give each a row of its own, or name another column.")
        return column if is_text(column.type) else as_text(column)

    def require_one_role(self, roles: dict[str, int]) -> None:
        """Each column has one at most, except that a node's id may also be its time."""
        for role, place in roles.items():
            other = next(name for name, same in roles.items() if same == place)
            if other != role and {other, role} != {"id", "time"}:
                name = quoted(self.names[place])
                raise InputError(f"{role}_column", f"{name} is already the {other}. Name another.")

    def where(self, row: int) -> str:
        return f"{self.noun} {self.rows[row]} of {self.file.name}"

    def qualified(self, name: str) -> str:
        """A column's name among those of several tables, as in `user.age`."""
        return f"{self.file.type}.{name}" if self.file.type else name

    def has(self, wanted: str) -> bool:
        """Whether `find` knows a column by this name."""
        known = [*self.names, *filter(None, self.header or ())]
        return any(spell(wanted.strip()) in map(spell, known) for spell in (fold, key))

    def stated(self, option: str) -> int | None:
        """The column that an option names, if it is set."""
        wanted = getattr(self.file.options, option)
        return None if wanted is None else self.find(wanted, option)

    def declines(self, option: str) -> bool:
        """Whether an option is set to `none`, and no column is called so."""
        wanted = fold(getattr(self.file.options, option) or "")
        return wanted == "none" and wanted not in map(fold, self.names)

    def stated_many(self, option: str) -> list[int]:
        wanted = getattr(self.file.options, option) or ""
        parts = [wanted] if fold(wanted) in map(fold, self.names) else wanted.split(",")
        return [self.find(part, option) for part in parts if part.strip()]

    def find(self, wanted: str, option: str) -> int:
        names, wanted = self.names, wanted.strip()
        titles = [title or name for title, name in zip(self.header or names, names, strict=True)]
        position = int(wanted) - 1 if wanted.isdecimal() and len(wanted) < 9 else -1
        for spell, known in ((str, titles), (fold, titles), (fold, names), (key, titles)):
            places = [place for place, name in enumerate(known) if spell(name) == spell(wanted)]
            if len(places) > 1:
                cure = f"Give its position: {' or '.join(str(place + 1) for place in places[:5])}."
                raise InputError(option, f"Several columns are called {quoted(wanted)}. {cure}")
            if places:
                if 0 <= position < len(names) and position != places[0]:
                    self.file.warn(
                        f"{option} means the column called {quoted(wanted)}, not the one at that "
                        f"position, {quoted(names[position])}."
                    )
                return places[0]
        if 0 <= position < len(names):
            return position
        close = difflib.get_close_matches(wanted[:100], names[:2000], n=1)
        guess = f"Did you mean {quoted(close[0])}? " if close else ""
        raise InputError(
            option,
            f"{self.file.name} has no column {quoted(wanted)}. {guess}Give a position from 1 to "
            f"{len(names)}, or one of {listing(names, 12)}.",
        )
