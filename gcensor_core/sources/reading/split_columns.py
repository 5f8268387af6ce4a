"""The node columns that state a split: a column of parts, or a column of flags for each part."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import flags, quoted
from gcensor_core.data.features.parsing import FALSE, NO_VALUE, TRUE
from gcensor_core.data.features.schema import fold
from gcensor_core.data.parts import NO_PART
from gcensor_core.data.stated_splits import (
    NO_PART_WORDS,
    PART_WORDS,
    VAL,
    part_named,
    splits_from_arrays,
)
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.ids import plain_whole
from gcensor_core.sources.reading.sheet import Sheet

_DIGITS = {"0": 0, "1": 1, "2": 2}
_DECLINE = "If it is no split, set split_column to none."


def read_splits(
    nodes: Sheet, taken: set[int], blanks: tuple[str, ...]
) -> tuple[list[int], np.ndarray | None]:
    """The columns that state a split, and [splits, nodes] the different splits that they state."""
    if nodes.declines("split_column"):
        return [], None
    stated = nodes.stated("split_column")
    free = [p for p, c in enumerate(nodes.columns) if p not in taken and not cells.is_list(c.type)]
    places = list(dict.fromkeys(free if stated is None else [stated, *free]))
    masks = _masks(nodes, places, stated, blanks)
    found = {}
    for place in places:
        if place not in masks and (place == stated or _holds_parts(nodes, place, stated is None)):
            found[place] = _parts(nodes, place, blanks, place == stated)
    if stated in found:
        splits = [found[stated]]
    else:
        splits = [] if stated in masks else list(found.values())
        try:
            flagged = splits_from_arrays({nodes.names[p]: masks[p] for p in masks}, len(nodes))
        except InputError as error:
            cure = "If it is no part of the split, name it in boolean_columns."
            message = f"The column {quoted(error.field)}: {error.message} {cure}"
            raise InputError("split_column", message) from None
        for split in () if flagged is None else flagged:
            # Flags may repeat a part of what the column of words says.
            if not (found and splits and ((split == splits[0]) | (split == NO_PART)).all()):
                splits.append(split)
    different = {s.astype(np.int8).tobytes(): s for s in splits if (s != NO_PART).any()}
    return [*found, *masks], np.array(list(different.values())) if different else None


def _text(nodes: Sheet, place: int, blanks: tuple[str, ...]) -> pa.Array:
    text = cells.without(nodes.text(place, "split_column"), NO_VALUE + NO_PART_WORDS + blanks)
    return plain_whole(cells.per_value(text, fold))


def _masks(
    nodes: Sheet, places: list[int], stated: int | None, blanks: tuple[str, ...]
) -> dict[int, np.ndarray]:
    masks, certain = {}, False
    for place in places:
        name = nodes.names[place]
        if named := part_named(name):
            text = _text(nodes, place, blanks)
            odd = cells.without(text, (*TRUE, "x", *FALSE)).drop_null()
            if not len(odd):
                masks[place] = flags(cells.among(text, (*TRUE, "x")))
                # Alone, a column such as is_valid more likely describes a node.
                certain |= named[0] != VAL or "mask" in fold(name) or place == stated
            elif "mask" in fold(name):
                cause = f"The column {quoted(name)} has {quoted(odd[0])}. Use true and false."
                raise InputError("split_column", f"{cause} {_DECLINE}")
    return masks if certain else {}


def _holds_parts(nodes: Sheet, place: int, by_name: bool) -> bool:
    """Going by its name or, under any name, by its values."""
    column, name = nodes.columns[place], names.key(nodes.names[place])
    usual = by_name and re.sub(r"(id|\d+)$", "", name) in names.SPLIT
    if not usual and not (cells.is_text(column.type) and _could_be_parts(column)):
        return False
    values = set(_text(nodes, place, ()).unique().drop_null().to_pylist())
    parts = {PART_WORDS.get(value) for value in values}
    if not usual:  # dev and test alone may be the names of teams or servers
        return 0 in parts and len(parts - {None}) > 1 and (None not in parts or by_name)
    return "split" in name or bool(parts - {None}) or values - {"-1"} == set(_DIGITS)


def _could_be_parts(column: pa.Array) -> bool:
    sample = column[:: max(1, len(column) // 500)]
    known = cells.among(sample, (*PART_WORDS, *NO_VALUE, *NO_PART_WORDS)).true_count
    return known > 0.9 * (len(sample) - sample.null_count)


def _parts(nodes: Sheet, place: int, blanks: tuple[str, ...], stated: bool) -> np.ndarray:
    text, name = _text(nodes, place, (*blanks, "-1", "-1.0")), nodes.names[place]
    # Other numbers could mean anything: 1 is train in some datasets, and test in others.
    digits = set(text.unique().drop_null().to_pylist()) == set(_DIGITS)
    if digits and not stated and "split" not in names.key(name):
        raise InputError(
            "split_column",
            f"The column {quoted(name)} holds 0, 1 and 2. If those mean train, val and test, set "
            f"split_column to it. {_DECLINE}",
        )
    codes = _DIGITS if digits else PART_WORDS
    found = pc.index_in(text, pa.array(list(codes)))
    if (bad := flags(found.is_null()) & flags(text.is_valid())).any():
        raise InputError(
            "split_column",
            f"The column {quoted(name)} has {quoted(text[bad.argmax()])} in "
            f"{nodes.where(bad.argmax())}. Use train, val and test, or all of 0, 1 and 2 for "
            f"them, and a blank for none. {_DECLINE}",
        )
    return pa.array(list(codes.values())).take(found).fill_null(NO_PART).to_numpy()
