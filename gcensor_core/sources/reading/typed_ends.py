"""Where each type of node has its own ids: which table each end of an edge is in."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import flags, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.data.node_types import id_prefix
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.edges import NO_NODE, EdgeEnds, look_up, report_dangling
from gcensor_core.sources.reading.ids import NodeIds, plain_whole
from gcensor_core.sources.reading.input_file import listing


def link_typed(edges: EdgeEnds, tables: Sequence[NodeIds]) -> np.ndarray:
    """[2, edges] rows among the nodes of all the tables in turn, or NO_NODE."""
    first = np.cumsum([0, *(len(table.ids) for table in tables)])
    rows = np.full((2, len(edges.sheet)), NO_NODE)
    for side in range(2):
        found = _found(edges, side, tables)
        for place in found:
            known = found[place] != NO_NODE
            rows[side, known] = found[place][known] + first[place]
    if (rows == NO_NODE).any():
        ids = pa.concat_arrays([table.ids for table in tables])
        report_dangling(edges.sheet, edges.ends, ids, rows, "")
    return rows


def _found(edges: EdgeEnds, side: int, tables: Sequence[NodeIds]) -> dict[int, np.ndarray]:
    """By the place of each table that this end may be in, each edge's row in that table."""
    end, types = edges.ends[side], [table.sheet.file.type for table in tables]
    if (place := _stated_table(edges, side, tables)) is not None:
        return {place: _rows(end, tables[place])}
    found = {place: _rows(end, table) for place, table in enumerate(tables)}
    if (column := type_columns(edges)[side]) is not None:
        given = edges.sheet.text(column, "source_column")
        for place, kind in enumerate(types):
            spellings = [
                s for s in given.unique().drop_null().to_pylist() if names.stands_for(s, kind)
            ]
            found[place][~flags(pc.is_in(given, pa.array(spellings, given.type)))] = NO_NODE
        return found
    twice = sum(rows != NO_NODE for rows in found.values()) > 1
    if not np.any(twice):
        return found
    # Ids that overlap by chance: one table has nearly all, and no other comes near.
    once = np.unique(end.dictionary_encode().indices.fill_null(-1).to_numpy(), return_index=True)[1]
    shares = {place: (rows[once] != NO_NODE).mean() for place, rows in found.items()}
    best, second = sorted(shares, key=shares.__getitem__, reverse=True)[:2]
    others = (found[best] == NO_NODE) & (sum(rows != NO_NODE for rows in found.values()) > 0)
    if shares[best] > 0.9 and shares[second] < 0.5 and not others.any():
        return {best: found[best]}
    row, sheet = int(np.argmax(twice)), edges.sheet
    rivals = [types[place] for place, rows in found.items() if rows[row] != NO_NODE]
    example = f"{rivals[0]}:{sheet.file.relation or 'links'}:{rivals[1]}"
    raise sheet.file.error(
        f"In the column {quoted(sheet.names[edges.places[side]])} of {sheet.file.name}, "
        f"{quoted(end[row])} could be a node of the types {listing(rivals)}. Say what the table "
        f"joins by giving it a type such as {example!r}, or write ids such as "
        f"{quoted(id_prefix(rivals[0]) + str(end[row]))}."
    )


def type_columns(edges: EdgeEnds) -> list[int | None]:
    """For each end, a column such as `source_type`, which gives the type of its node."""
    titles = edges.sheet.names
    stems = [names.end_key(titles[place]) for place in edges.places]
    found = [names.matching(titles, (f"{stem}type", f"{stem}nodetype")) for stem in stems]
    return [places[0] if places else None for places in found]


def _stated_table(edges: EdgeEnds, side: int, tables: Sequence[NodeIds]) -> int | None:
    """By the type of the table of edges, or else by the name of this end's column."""
    file, types = edges.sheet.file, [table.sheet.file.type for table in tables]
    if file.joins:
        if fold(file.joins[side]) not in map(fold, types):
            cause = f"No table of nodes has the type {quoted(file.joins[side])}."
            raise InputError(file.key, f"{cause} Use one of {listing(types, 12)}.")
        return [*map(fold, types)].index(fold(file.joins[side]))
    title = edges.sheet.names[edges.places[side]]
    named = [place for place, kind in enumerate(types) if names.stands_for(title, kind)]
    if not named and not names.is_telling(title) and not re.fullmatch(r"column_\d+", title):
        keys = [names.key(table.sheet.names[table.key]) for table in tables]
        named = [place for place, key in enumerate(keys) if key == names.key(title)]
    return named[0] if len(named) == 1 else None


def _rows(end: pa.Array, table: NodeIds) -> np.ndarray:
    """An id may come with its type, as in `user:3`, or as 3.0."""
    coded = end.dictionary_encode()
    texts, prefix = coded.dictionary, id_prefix(table.sheet.file.type)
    bare = pc.if_else(
        pc.starts_with(texts, prefix), pc.utf8_slice_codeunits(texts, len(prefix)), texts
    )
    rows = look_up([texts], table.ids)[0]
    for spelt, ids in ((bare, table.ids), (plain_whole(bare), plain_whole(table.ids))):
        rows = np.where(rows == NO_NODE, look_up([spelt], ids)[0], rows)
    return np.append(rows, NO_NODE)[coded.indices.fill_null(-1).to_numpy()]
