"""What a table of edges says beyond who is joined: direction, types, times and columns."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import LeftOut
from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import distinct, flags, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.columns import feature_table
from gcensor_core.sources.reading.kinds import Formats, stated_kinds
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.times import find_time, read_time

UNTYPED = "untyped"
MOST_TYPES = 1000


@dataclass
class EdgeData:
    """One value for each row of a table of edges."""

    undirected: np.ndarray | None = None  # what the file declares, if it does
    type: pa.Array | None = None
    time: np.ndarray | None = None
    columns: pa.Table | None = None
    roles: dict[str, str] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)


def read_edge_data(edges: Sheet, ends: tuple[int, int]) -> EdgeData:
    data = EdgeData(roles={"source": edges.names[ends[0]], "target": edges.names[ends[1]]})
    if not len(edges):
        return data
    ignored, stated = set(edges.stated_many("ignore_columns")), stated_kinds(edges)
    formats = Formats(edges, {*ends, *ignored}, stated)
    counters = {*names.matching(edges.names, names.EDGE_ID), *([0] if edges.has_index else [])}
    roles, taken = set(ends), {*ends, *ignored, *stated, *counters}
    taken |= {edges.stated(f"edge_{role}_column") for role in _stated_roles(edges)}
    if (place := _find_direction(edges, taken)) is not None:
        data.undirected = flags(cells.among(edges.columns[place], ("undirected", "mutual")))
        roles.add(place)
    if (place := _find_type(edges, taken | roles, formats)) is not None:
        data.type, data.roles["edge_type"] = _read_type(edges, place, formats), edges.names[place]
        roles.add(place)
    if (place := find_time(edges, taken | roles, formats)) is not None:
        data.time, data.roles["edge_time"] = read_time(edges, place, formats), edges.names[place]
        roles.add(place)
    reasons = dict.fromkeys(counters - set(stated), "id-like")
    reasons |= dict.fromkeys(ignored, "ignored on request")
    data.columns, data.left_out = feature_table(edges, None, formats, roles, reasons)
    return data


def _stated_roles(edges: Sheet) -> list[str]:
    return [role for role in ("type", "time") if not edges.declines(f"edge_{role}_column")]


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
    for place in names.matching(edges.names, names.EDGE_TYPE):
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
