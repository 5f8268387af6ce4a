"""The columns that splits rest on: the part of each node, and its time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import flags, quoted
from gcensor_core.data.features.parsing import NO_VALUE, scalars
from gcensor_core.data.features.schema import fold
from gcensor_core.data.parts import NO_PART
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.kinds import Formats
from gcensor_core.sources.reading.sheet import Sheet

_PARTS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}


def find_split(nodes: Sheet, taken: set[int]) -> int | None:
    if nodes.file.options.split_column is not None:
        return _stated(nodes, "split_column")
    for place in _usual(nodes, names.SPLIT, taken):
        if cells.among(nodes.text(place, "split_column"), _PARTS).true_count:
            return place
        if names.key(nodes.names[place]) == "split":
            name = quoted(nodes.names[place])
            nodes.file.warn(f"The column {name} is no split: it lacks train, val and test.")
    return None


def read_split(nodes: Sheet, place: int, blanks: tuple[str, ...]) -> np.ndarray | None:
    text = cells.without(nodes.text(place, "split_column"), NO_VALUE + blanks)
    found = pc.index_in(cells.per_value(text, fold), pa.array(list(_PARTS)))
    bad = flags(found.is_null()) & flags(text.is_valid())
    if bad.any():
        raise InputError(
            "split_column",
            f"The column {quoted(nodes.names[place])} has {quoted(text[bad.argmax()])} in "
            f"{nodes.where(bad.argmax())}. Use train, val, test or a blank, or set split_column "
            "to another column or to none.",
        )
    split = pa.array(list(_PARTS.values())).take(found).fill_null(NO_PART).to_numpy()
    return split if (split != NO_PART).any() else None


def find_time(nodes: Sheet, taken: set[int], formats: Formats) -> int | None:
    if nodes.file.options.time_column is not None:
        return _stated(nodes, "time_column")
    for place in _usual(nodes, names.TIME, taken):
        column = nodes.columns[place]
        if column.null_count < len(column) and formats.of(place).kind in ("number", "date"):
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


def _stated(nodes: Sheet, option: str) -> int | None:
    declined = fold(getattr(nodes.file.options, option)) == "none"
    return None if declined and "none" not in map(fold, nodes.names) else nodes.stated(option)


def _usual(nodes: Sheet, usual: tuple[str, ...], taken: set[int]) -> list[int]:
    places = [place for place in names.matching(nodes.names, usual) if place not in taken]
    return [place for place in places if not cells.is_list(nodes.columns[place].type)]
