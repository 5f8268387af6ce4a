"""Each column's format. An ambiguous one is settled by an option, or by the other columns."""

from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import Kind
from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.features.parsing import NO_VALUE, scalars
from gcensor_core.data.features.schema import Format
from gcensor_core.sources.reading.guessing import (
    NUMBER,
    SAMPLE,
    guess,
    guess_within,
    number_formats,
)
from gcensor_core.sources.reading.labels import stated_blanks
from gcensor_core.sources.reading.sheet import Sheet

_CURES = {
    "decimal": "Set decimal to point or comma, whichever comes before a fraction.",
    "date_order": "Set date_order to dmy, mdy or ymd.",
}


def stated_kinds(nodes: Sheet) -> dict[int, Kind]:
    """The columns whose kind an option gives."""
    stated: dict[int, Kind] = {}
    for kind in get_args(Kind):
        option = f"{kind.removesuffix('s')}_columns"
        for place in nodes.stated_many(option):
            if stated.setdefault(place, kind) != kind:
                name = quoted(nodes.names[place])
                raise InputError(option, f"{name} is already a {stated[place]} column. Choose one.")
            if kind not in ("vector", "tags"):
                nodes.text(place, option)  # refuses lists
    return stated


class Formats:
    """The formats of any table's columns."""

    def __init__(self, sheet: Sheet, skip: set[int], stated: dict[int, Kind]) -> None:
        """The columns `skip` are no evidence about the others, and `stated` are not guessed."""
        self.sheet, self.skip, self.stated = sheet, skip, stated
        self.blanks = stated_blanks(sheet.file)
        self._guesses: dict[int, list[Format]] = {}
        self._habits: dict[str, set[str]] = {}

    def of(self, place: int) -> Format:
        return self._settle(place, self._candidates(place))

    def as_number(self, place: int) -> Format:
        return self._settle(place, self._as_numbers(place))

    def _values(self, place: int) -> pa.Array:
        return cells.without(self.sheet.columns[place], self.blanks).drop_null()

    def _as_numbers(self, place: int) -> list[Format]:
        if not cells.is_text(self.sheet.columns[place].type):
            return [NUMBER]
        return number_formats(cells.without(self._values(place), NO_VALUE).drop_null()) or [NUMBER]

    def _candidates(self, place: int) -> list[Format]:
        if place not in self._guesses:
            column, stated = self.sheet.columns[place], self.stated.get(place)
            order = self.sheet.file.options.date_order
            if stated == "number":
                found = self._as_numbers(place)
            elif cells.is_text(column.type):
                values = self._values(place)
                found = guess_within(stated, values, order) if stated else guess(values, order)
            elif stated:
                found = [Format(kind=stated)]
            else:
                found = [Format(kind=_typed_kind(column))]
            self._guesses[place] = found
        return self._guesses[place]

    def _settle(self, place: int, forms: list[Format]) -> Format:
        form = forms[0] if len(forms) == 1 else self._choose(place, forms)
        return form.model_copy(update={"blanks": self.blanks}) if self.blanks else form

    def _choose(self, place: int, forms: list[Format]) -> Format:
        option = "date_order" if forms[0].kind == "date" else "decimal"
        choices = {getattr(form, option): form for form in forms}
        if (stated := getattr(self.sheet.file.options, option)) in choices:
            return choices[stated]
        values = self._values(place)
        a, b = (scalars(values, form)[0] for form in forms[:2])
        example = values[int(np.argmax((a != b) & np.isfinite(a)))].as_py()
        # Outside files with semicolons, 1.234 is what programs write for a fraction.
        pointed = option == "decimal" and "." in example and self.sheet.delimiter != ";"
        habits = {"point"} if pointed and self.sheet.delimiter == "," else self._habit(option)
        if len(habits) == 1 and habits <= set(choices):
            return choices[next(iter(habits))]
        if pointed and not habits:
            return choices["point"]
        raise InputError(
            option,
            f"{quoted(example)} in the column {quoted(self.sheet.names[place])} of "
            f"{self.sheet.file.name} can be read in two ways. {_CURES[option]}",
        )

    def _habit(self, option: str) -> set[str]:
        """What the columns that are not ambiguous show."""
        if option not in self._habits:
            shown = self._habits.setdefault(option, set())
            for place, column in enumerate(self.sheet.columns):
                if place in self.skip or not cells.is_text(column.type):
                    continue
                form, *others = self._candidates(place)
                marked = pc.match_substring_regex(column[: 10 * SAMPLE], r"\d[.,]\d").true_count
                if option == "date_order" and not others and form.date_order:
                    shown.add(form.date_order)
                elif option == "decimal" and not others and form.kind == "number" and marked:
                    shown.add(form.decimal)
        return self._habits[option]


def _typed_kind(column: pa.Array) -> Kind:
    """Whole numbers in lists of many lengths are tags."""
    kind = cells.kind_of(column.type)
    if kind == "vector" and pa.types.is_integer(column.type.value_type):
        lengths = pc.list_value_length(column).drop_null().to_numpy()
        if lengths.any() and np.bincount(lengths)[1:].max() < 0.8 * np.count_nonzero(lengths):
            return "tags"
    return kind
