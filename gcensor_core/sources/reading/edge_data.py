"""What a table of edges says beyond who is joined: direction, types, times and columns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import LeftOut
from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import distinct, flags, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.data.guesses import SetAside
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.columns import IGNORED, feature_table
from gcensor_core.sources.reading.edges import EdgeEnds
from gcensor_core.sources.reading.kinds import Formats, stated_kinds
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.times import Times, find_time, read_time

UNTYPED = "untyped"
MOST_TYPES = 1000
_OPTIONS = ("edge_type_column", "edge_time_column")


@dataclass(frozen=True)
class EdgeData:
    """One value for each row of a table of edges."""

    sheet: Sheet
    undirected: np.ndarray | None  # what the file declares, if it does
    type: pa.Array | None
    time: Times | None
    columns: pa.Table
    roles: dict[str, str]
    left_out: list[LeftOut]
    set_aside: list[SetAside]


def read_edge_data(link: EdgeEnds, directed: bool | None, used: Iterable[int | None]) -> EdgeData:
    """`directed` is what a graph file declares, and `used` are columns that describe the ends."""
    edges, spoken_for = link.sheet, {*link.places, *(p for p in used if p is not None)}
    roles = dict(zip(("source", "target"), link.places, strict=True))
    ignored, kinds = set(edges.stated_many("ignore_columns")), stated_kinds(edges)
    formats = Formats(edges, spoken_for | ignored, kinds)
    counters = {*names.matching(edges.names, names.EDGE_ID), *([0] if edges.has_index else [])}
    options = [option for option in _OPTIONS if not edges.declines(option)]
    taken = (
        spoken_for | ignored | counters | {p for p in map(edges.stated, options) if p is not None}
    )
    taken |= {place for place, kind in kinds.items() if kind not in ("number", "date")}

    undirected = None if directed is None else np.full(len(edges), not directed)
    if (place := _find_direction(edges, taken)) is not None:
        undirected = flags(cells.among(edges.columns[place], ("undirected", "mutual")))
        spoken_for.add(place)
    types = pa.repeat(edges.file.relation, len(edges)) if edges.file.type else None
    if (place := _find_type(edges, taken | spoken_for | set(kinds), formats)) is not None:
        types, roles["edge_type"] = _read_type(edges, place, formats), place
    time, place = None, find_time(edges, taken | spoken_for | set(roles.values()), formats)
    if place is not None:
        time, roles["edge_time"] = read_time(edges, place, formats), place
    edges.require_one_role(roles)

    reasons = dict.fromkeys(counters - set(kinds), "id-like")
    reasons |= dict.fromkeys(ignored, IGNORED)
    found = feature_table(edges, None, formats, spoken_for | {*roles.values()}, reasons)
    named = {role: edges.names[place] for role, place in roles.items()}
    return EdgeData(edges, undirected, types, time, found.columns, named, *found[1:])


def _find_direction(edges: Sheet, taken: set[int]) -> int | None:
    """Gephi's column Type, which says Directed or Undirected."""
    for place in names.matching(edges.names, ("type", "direction")):
        column = edges.columns[place]
        if place not in taken and cells.is_text(column.type) and column.null_count < len(column):
            words = column.unique().drop_null()
            if not cells.among(words, ("directed", "undirected", "mutual")).false_count:
                return place
    return None


def _find_type(edges: Sheet, taken: set[int], formats: Formats) -> int | None:
    if edges.file.options.edge_type_column is not None:
        return None if edges.declines("edge_type_column") else edges.stated("edge_type_column")
    for place in () if edges.file.type else names.matching(edges.names, names.EDGE_TYPE):
        column = edges.columns[place]
        if place in taken or cells.is_list(column.type):
            continue
        kinds = distinct(column) + bool(column.null_count)
        if 1 < kinds <= MOST_TYPES and formats.of(place).kind in ("category", "number", "boolean"):
            return place
    return None


def _read_type(edges: Sheet, place: int, formats: Formats) -> pa.Array:
    """Types that differ only in letter case or spacing are one."""
    text = cells.without(edges.text(place, "edge_type_column"), cells.NULLS + formats.blanks)
    found = text.unique().drop_null().to_pylist()
    if len(found) > MOST_TYPES:
        raise InputError(
            "edge_type_column",
            f"The column {quoted(edges.names[place])} has {len(found):,} different values, and a "
            f"graph takes {MOST_TYPES:,} types of edge at most. Name another column.",
        )
    spelling = {fold(name): name for name in sorted(found)}
    return pc.fill_null(cells.per_value(text, lambda name: spelling[fold(name)]), UNTYPED)
