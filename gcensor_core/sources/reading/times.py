"""The column that gives each row a time."""

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import is_list, quoted
from gcensor_core.data.features.parsing import scalars
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.kinds import Formats
from gcensor_core.sources.reading.sheet import Sheet


def find_time(nodes: Sheet, taken: set[int], formats: Formats) -> int | None:
    if nodes.file.options.time_column is not None:
        return None if nodes.declines("time_column") else nodes.stated("time_column")
    for place in names.matching(nodes.names, names.TIME):
        column = nodes.columns[place]
        usable = place not in taken and not is_list(column.type) and column.null_count < len(column)
        if usable and formats.of(place).kind in ("number", "date"):
            return place
    return None


def read_time(nodes: Sheet, place: int, formats: Formats) -> np.ndarray:
    form, name = formats.of(place), quoted(nodes.names[place])
    if form.kind not in ("number", "date"):
        form = formats.as_number(place)
    text = nodes.text(place, "time_column")
    time, bad = scalars(nodes.columns[place], form)
    if bad.any() or not np.isfinite(time).any():
        row = int(bad.argmax())
        what = f"{quoted(text[row])} in {nodes.where(row)}" if bad.any() else "no values"
        raise InputError(
            "time_column",
            f"The column {name} has {what}. Use numbers or dates such as 2024-01-31, or set "
            "time_column to another column or to none.",
        )
    return np.where(np.isfinite(time), time, np.nan)
