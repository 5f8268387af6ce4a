"""Each column's format. An ambiguous one is settled by an option, or by the other columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import Kind
from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.features.parsing import NO_VALUE, scalars
from gcensor_core.data.features.schema import Format
from gcensor_core.sources.reading.guessing import NUMBER, SAMPLE, guess, number_formats
from gcensor_core.sources.reading.labels import stated_blanks
from gcensor_core.sources.reading.sheet import Sheet

_CURES = {
    "decimal": "Set decimal to point or comma, whichever comes before a fraction.",
    "date_order": "Set date_order to dmy, mdy or ymd.",
}


class Formats:
    def __init__(self, nodes: Sheet, skip: set[int]) -> None:
        """The columns `skip` are no evidence about the others."""
        self.nodes, self.skip = nodes, skip
        self.blanks = stated_blanks(nodes.file)
        kinds: tuple[Kind, ...] = ("number", "category", "text")
        self.stated = {
            place: kind for kind in kinds for place in nodes.stated_many(f"{kind}_columns")
        }
        self._guesses: dict[int, list[Format]] = {}
        self._habits: dict[str, set[str]] = {}

    def of(self, place: int) -> Format:
        return self._settle(place, self._candidates(place))

    def as_number(self, place: int) -> Format:
        return self._settle(place, self._as_numbers(place))

    def _values(self, place: int) -> pa.Array:
        return cells.without(self.nodes.columns[place], self.blanks).drop_null()

    def _as_numbers(self, place: int) -> list[Format]:
        if not cells.is_text(self.nodes.columns[place].type):
            return [NUMBER]
        return number_formats(cells.without(self._values(place), NO_VALUE).drop_null()) or [NUMBER]

    def _candidates(self, place: int) -> list[Format]:
        if place not in self._guesses:
            column, stated = self.nodes.columns[place], self.stated.get(place)
            if stated:
                self.nodes.text(place, f"{stated}_columns")  # refuses lists
                found = self._as_numbers(place) if stated == "number" else [Format(kind=stated)]
            elif cells.is_text(column.type):
                found = guess(self._values(place), self.nodes.file.options.date_order)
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
        if (stated := getattr(self.nodes.file.options, option)) in choices:
            return choices[stated]
        values = self._values(place)
        a, b = (scalars(values, form)[0] for form in forms[:2])
        example = values[int(np.argmax((a != b) & np.isfinite(a)))].as_py()
        # Outside files with semicolons, 1.234 is what programs write for a fraction.
        pointed = option == "decimal" and "." in example and self.nodes.delimiter != ";"
        habits = {"point"} if pointed and self.nodes.delimiter == "," else self._habit(option)
        if len(habits) == 1 and habits <= set(choices):
            return choices[next(iter(habits))]
        if pointed and not habits:
            return choices["point"]
        raise InputError(
            option,
            f"{quoted(example)} in the column {quoted(self.nodes.names[place])} of "
            f"{self.nodes.file.name} can be read in two ways. {_CURES[option]}",
        )

    def _habit(self, option: str) -> set[str]:
        """What the columns that are not ambiguous show."""
        if option not in self._habits:
            shown = self._habits.setdefault(option, set())
            for place, column in enumerate(self.nodes.columns):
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
