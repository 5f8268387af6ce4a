"""Where a table starts, and whether its first row names its columns."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import is_text, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.data.node_types import id_prefix
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.input_file import InputFile, counted
from gcensor_core.sources.reading.sheet import Sheet

Rows = Sequence[Sequence[str]]
_MOST_TITLE_ROWS = 30
_is_numeric = re.compile(r"[-+($€£ ]*[.,]?\d[-+\d.,:/ eETZ]*[%)$€£]?").fullmatch  # dates too


def usual_width(rows: Rows) -> int:
    """The commonest number of cells above one. In a tie, the later rows decide."""
    widths = Counter(len(row) for row in reversed(rows) if any(row) and len(row) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def first_row(file: InputFile, rows: Rows) -> int:
    """The place of the header, or else of the first data, below any title or export details."""
    if stated := file.header_row:
        if stated > len(rows) or not any(rows[stated - 1]):
            message = f"Row {stated} of {file.name} is empty. Count rows from 1, blank ones too."
            raise InputError(f"{file.field}_header", message)
        return stated - 1
    live = [place for place, row in enumerate(rows) if any(row)][:_MOST_TITLE_ROWS]
    if not live:
        raise file.error(f"{file.name} has no rows. Export it again.")
    filled = {place: sum(map(bool, rows[place])) for place in live}

    def usual_names(place: int) -> int:
        """One is enough only below rows that are shorter or stand apart."""
        below = {cell for row in rows[place + 1 :] for cell in row[:50]}
        count = sum(names.is_telling(cell) for cell in set(rows[place]) - below)
        titles = all(filled.get(up, 0) < filled[place] for up in range(place))
        return count if count > 1 or titles or not any(rows[place - 1]) else 0

    width = usual_width(rows)
    fitting = [p for p in live if filled[p] > 1 and len(rows[p]) >= width - 1] or live
    start = max(fitting, key=usual_names)
    if not usual_names(start):
        start = next((p for p in fitting if 2 * filled[p] > min(width, 4)), live[0])
    if stated == 0:
        return live[0]
    if start != live[0]:
        file.warn(
            f"Skipped {counted(live.index(start), 'row')} above the table in {file.name}, "
            f"beginning {quoted(' '.join(filter(None, rows[live[0]])))}. If that is wrong, set "
            f"{file.field}_header."
        )
    return start


def settle_edge_header(edges: Sheet, nodes: Sequence[Sheet]) -> Sheet:
    if edges.header is not None:
        return edges
    stated = _stated(edges, ("source_column", "target_column"))
    if stated is not None:
        return edges.with_header(stated)
    first = edges.first_cells()
    if not first[0] and len(first) > 2:
        return edges.with_header(True)
    # The node table's own first row may be a header with the same names.
    ids = [c[s.header is None :] for s in nodes for c in _id_candidates(s) if is_text(c.type)]
    prefixes = tuple(id_prefix(sheet.file.type) for sheet in nodes if sheet.file.type)
    known = [cell.startswith(prefixes) or _occurs(cell, ids) for cell in first[:2]]
    if not all(known) and any(map(names.is_telling, first)):
        return edges.with_header(True)
    others = [column[1:] for column in edges.columns[:2]]
    data = any(known) or any(_is_numeric(cell) or _occurs(cell, others) for cell in first[:2])
    return edges.with_header(not data)


def settle_node_header(nodes: Sheet, ends: Sequence[pa.Array]) -> Sheet:
    if nodes.header is not None:
        return nodes
    stated = _stated(nodes, ("id_column", "label_column", "split_column", "time_column"))
    return nodes.with_header(_nodes_have_header(nodes, ends) if stated is None else stated)


def _stated(sheet: Sheet, options: Sequence[str]) -> bool | None:
    """What the caller says, outright or by naming a column."""
    if (row := sheet.file.header_row) is not None:
        return row > 0
    wanted = {fold(getattr(sheet.file.options, option) or "") for option in options}
    wanted |= {part.strip().rpartition(".")[2] for name in wanted for part in name.split(",")}
    cells = {fold(cell) for cell in sheet.first_cells() if cell and not cell.isdigit()}
    return True if (wanted - {"none"}) & cells else None


def _nodes_have_header(nodes: Sheet, ends: Sequence[pa.Array]) -> bool:
    first = nodes.first_cells()
    unnamed = len(first) > 3 and first == [str(place) for place in range(len(first))]
    if unnamed or not first[0] or names.key(first[0]) in names.ID:
        return True
    if _occurs(first[0], ends) or _occurs(id_prefix(nodes.file.type) + first[0], ends):
        return False
    if names.stands_for(first[0], nodes.file.type) and not first[0][-1].isdigit():
        return True
    pairs = list(zip(first, nodes.columns, strict=True))
    pairs = [(cell, column[1:]) for cell, column in pairs[:50] + pairs[50:][-5:] if cell]
    new = [(cell, below) for cell, below in pairs if not _occurs(cell, [below])]
    if any(names.is_telling(cell) for cell, _ in new):
        return True
    words = [below[:200].drop_null().to_pylist() for cell, below in new if not _is_numeric(cell)]
    if len(words) < len(pairs) and any(all(map(_is_numeric, below)) for below in words[1:]):
        raise InputError(
            "nodes_header",
            f"It is unclear whether {nodes.where(0)}, {quoted(', '.join(first))}, is a header. "
            f"Set nodes_header to {nodes.rows[0]} if it is, or to 0 if it is a node.",
        )
    return len(words) == len(pairs)


def _id_candidates(nodes: Sheet) -> list[pa.Array]:
    named = names.matching(nodes.header or nodes.first_cells(), names.ID)
    return [nodes.columns[place] for place in {0, 1, *named} if place < len(nodes.columns)]


def _occurs(cell: str, columns: Sequence[pa.Array]) -> bool:
    return any(pc.equal(column, cell).true_count for column in columns)
