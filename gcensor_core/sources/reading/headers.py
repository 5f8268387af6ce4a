"""Whether a table's first row names its columns. Each table is evidence about the other."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import distinct, is_text, quoted
from gcensor_core.data.features.parsing import NO_VALUE
from gcensor_core.data.features.schema import fold
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.layout import is_numeric, stated_header
from gcensor_core.sources.reading.sheet import Sheet

_SAMPLE = 200


def settle_edge_header(edges: Sheet, nodes: Sheet) -> Sheet:
    if edges.header is not None:
        return edges
    stated = _stated(edges, ("source_column", "target_column"))
    if stated is not None:
        return edges.with_header(stated)
    first = edges.first_cells()
    if not first[0] and len(first) > 2:
        return edges.with_header(True)
    # The node table's own first row may be a header with the same names.
    ids = [c[nodes.header is None :] for c in _id_candidates(nodes) if is_text(c.type)]
    known = [_occurs(cell, ids) for cell in first[:2]]
    if not all(known) and any(map(names.is_telling, first)):
        return edges.with_header(True)
    others = [column[1:] for column in edges.columns[:2]]
    data = any(known) or any(is_numeric(cell) or _occurs(cell, others) for cell in first[:2])
    return edges.with_header(not data)


def settle_node_header(nodes: Sheet, ends: Sequence[pa.Array]) -> Sheet:
    if nodes.header is not None:
        return nodes
    stated = _stated(nodes, ("id_column", "label_column", "split_column", "time_column"))
    return nodes.with_header(_nodes_have_header(nodes, ends) if stated is None else stated)


def _stated(sheet: Sheet, options: Sequence[str]) -> bool | None:
    """What the caller says, outright or by naming a column."""
    if (row := stated_header(sheet.source)) is not None:
        return row > 0
    wanted = {fold(getattr(sheet.source.options, option) or "") for option in options}
    cells = {fold(cell) for cell in sheet.first_cells() if cell and not cell.isdigit()}
    return True if (wanted - {"none"}) & cells else None


def _nodes_have_header(nodes: Sheet, ends: Sequence[pa.Array]) -> bool:
    first = nodes.first_cells()
    unnamed = len(first) > 3 and first == [str(place) for place in range(len(first))]
    if unnamed or not first[0] or names.key(first[0]) in names.ID:
        return True
    if _occurs(first[0], ends):
        return False
    header = data = 0
    pairs = list(zip(first, nodes.columns, strict=True))
    for place, (cell, column) in enumerate(pairs):
        if 50 <= place < len(pairs) - 5 or not cell or fold(cell) in NO_VALUE:
            continue
        below = column[1 : _SAMPLE + 1].drop_null()
        numbers = [is_numeric(v) for v in below.to_pylist() if fold(v) not in NO_VALUE]
        recurs = _occurs(cell, [column[1:]])
        if names.is_telling(cell) and not recurs:
            return True
        if recurs or is_numeric(cell):
            data += 1
        elif numbers and (all(numbers) or 3 * distinct(below) <= len(below)):
            header += 1
    if header and data:
        raise InputError(
            "nodes_header",
            f"It is unclear whether {nodes.where(0)}, {quoted(', '.join(first))}, is a header. "
            f"Set nodes_header to {nodes.rows[0]} if it does, or to 0 if it is a node.",
        )
    return not data


def _id_candidates(nodes: Sheet) -> list[pa.Array]:
    named = names.matching(nodes.header or nodes.first_cells(), names.ID)
    return [nodes.columns[place] for place in {0, 1, *named} if place < len(nodes.columns)]


def _occurs(cell: str, columns: Sequence[pa.Array]) -> bool:
    return any(pc.equal(column, cell).true_count for column in columns)
