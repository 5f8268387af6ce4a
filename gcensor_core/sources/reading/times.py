"""The column that gives each row a time."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from gcensor_core.answers.profile import Kind
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import is_list, quoted
from gcensor_core.data.features.parsing import scalars
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.kinds import Formats
from gcensor_core.sources.reading.sheet import Sheet


def find_time(sheet: Sheet, taken: set[int], formats: Formats) -> int | None:
    """By its name. An edge's time may also be its first column of dates."""
    option = _option(sheet)
    if getattr(sheet.file.options, option) is not None:
        return None if sheet.declines(option) else sheet.stated(option)
    free = [
        place
        for place, column in enumerate(sheet.columns)
        if place not in taken and not is_list(column.type) and column.null_count < len(column)
    ]

    def first(places: Iterable[int], *kinds: Kind) -> Iterator[int]:
        return (place for place in places if place in free and formats.of(place).kind in kinds)

    found = [first(names.matching(sheet.names, names.TIME), "number", "date")]
    if sheet.item == "edge":
        found += [first(free, "date"), first(names.matching(sheet.names, names.PERIOD), "number")]
    return next(chain(*found), None)


def read_time(sheet: Sheet, place: int, formats: Formats) -> np.ndarray:
    form, name, option = formats.of(place), quoted(sheet.names[place]), _option(sheet)
    if form.kind not in ("number", "date"):
        form = formats.as_number(place)
    if is_list(sheet.columns[place].type):
        sheet.text(place, option)  # refuses them
    time, bad = scalars(sheet.columns[place], form)
    if bad.any() or not np.isfinite(time).any():
        row = int(bad.argmax())
        cell = quoted(sheet.columns[place][row])
        what = f"{cell} in {sheet.where(row)}" if bad.any() else "no values"
        raise InputError(
            option,
            f"The column {name} has {what}. Use numbers or dates such as 2024-01-31, or set "
            f"{option} to another column or to none.",
        )
    return np.where(np.isfinite(time), time, np.nan)


def _option(sheet: Sheet) -> str:
    return "edge_time_column" if sheet.item == "edge" else "time_column"
