"""The column that gives each row a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from gcensor_core.answers.profile import Kind
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import as_text, is_list, is_text, kind_of, quoted
from gcensor_core.data.features.parsing import scalars
from gcensor_core.data.features.schema import Clock, Format
from gcensor_core.data.times import epoch_unit, on_one_clock
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.kinds import Formats
from gcensor_core.sources.reading.sheet import Sheet


@dataclass(frozen=True)
class Times:
    sheet: Sheet
    form: Format
    values: np.ndarray  # numbers, or dates as epoch seconds; NaN where blank

    @property
    def unit(self) -> float | None:
        return 1 if self.form.kind == "date" else epoch_unit(self.values)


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

    def kind(place: int) -> Kind:
        column = sheet.columns[place]
        if is_text(column.type):  # epoch microseconds are as long as the codes that are categories
            micros = pc.match_substring_regex(column, r"^\d{16}$")
            if micros.true_count > micros.false_count:
                return "number"
        return formats.of(place).kind

    def first(places: Iterable[int], *kinds: Kind) -> Iterator[int]:
        return (place for place in places if place in free and kind(place) in kinds)

    found = [first(names.matching(sheet.names, names.TIME), "number", "date")]
    if sheet.item == "edge":
        found += [first(free, "date"), first(names.matching(sheet.names, names.PERIOD), "number")]
    return next(chain(*found), None)


def read_time(sheet: Sheet, place: int, formats: Formats) -> Times:
    form, name, option = formats.of(place), quoted(sheet.names[place]), _option(sheet)
    if form.kind not in ("number", "date"):
        form = formats.as_number(place)
    column = sheet.columns[place]
    if is_list(column.type):
        sheet.text(place, option)  # refuses them
    if kind_of(column.type) != form.kind == "date":
        column = as_text(column)  # or 20240131 would pass for seconds
    time, bad = scalars(column, form)
    if bad.any() or not np.isfinite(time).any():
        row = int(bad.argmax())
        cell = quoted(column[row])
        what = f"{cell} in {sheet.where(row)}" if bad.any() else "no values"
        raise InputError(
            option,
            f"The column {name} has {what}. Use numbers or dates such as 2024-01-31, or set "
            f"{option} to another column or to none.",
        )
    return Times(sheet, form, np.where(np.isfinite(time), time, np.nan))


def on_the_same_clock(
    of_nodes: Sequence[Times | None], of_edges: Sequence[Times | None]
) -> tuple[list[np.ndarray | None], list[np.ndarray | None], Clock]:
    """Each table's times in the unit of the first, where dates and epoch numbers are mixed."""
    timed = [times for times in (*of_nodes, *of_edges) if times is not None]

    def factor(times: Times) -> float:
        wanted, own = timed[0].unit, times.unit
        return wanted / own if wanted and own else 1

    def converted(tables: Sequence[Times | None]) -> list[np.ndarray | None]:
        found = [(times, times.values * factor(times)) for times in tables if times is not None]
        for times, values in found[1:]:
            if not on_one_clock(found[0][1], values):
                raise InputError(
                    _option(times.sheet),
                    f"The times of {found[0][0].sheet.file.name} and {times.sheet.file.name} are "
                    "too far apart to be on one clock. Write them alike, or set this option to "
                    f"{times.sheet.qualified('none')}.",
                )
        arrays = (values for _, values in found)
        return [None if times is None else next(arrays) for times in tables]

    nodes, edges = converted(of_nodes), converted(of_edges)
    first = next(filter(None, of_edges), None)
    return nodes, edges, Clock(format=first.form, factor=factor(first)) if first else Clock()


def _option(sheet: Sheet) -> str:
    return "edge_time_column" if sheet.item == "edge" else "time_column"
