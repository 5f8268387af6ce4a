"""An edge's direction, types and rows as text, alike in every format."""

import json
from typing import Any

from gcensor_core.answers.pictures.text import shortened
from gcensor_core.answers.results import Edge, EdgeRow

ARROWS = {None: "-", "forward": "→", "backward": "←", "both": "↔"}
VALUE_LENGTH = 40


def ends(edge: Edge) -> str:
    """The far end first."""
    return f"{shortened(edge.source)} {ARROWS[edge.direction]} {shortened(edge.target)}"


def kinds(edge: Edge) -> str:
    """Its types, and the number of its rows if there are several."""
    count = f"{edge.rows_total:,} rows" if (edge.rows_total or 0) > 1 else ""
    return ": ".join(filter(None, [count, shortened(", ".join(map(value_text, edge.types)))]))


def row_text(row: EdgeRow) -> str:
    """All but its ends."""
    parts = [value_text(value) for value in (row.type, row.time) if value is not None]
    parts += [f"{value_text(k)} {value_text(v)}" for k, v in row.columns.items() if v is not None]
    return shortened(", ".join(parts + ["added"] * row.added))


def row_lines(edge: Edge) -> list[str]:
    """One for each listed row that says anything, and one for those that are not listed."""
    lines = []
    for row in edge.rows:
        way = f"{ARROWS['forward' if row.source == edge.source else 'backward']} "
        if text := row_text(row):
            lines.append(way * (edge.direction == "both") + text)
    more = (edge.rows_total or 0) - len(edge.rows)
    return lines + [f"and {more:,} more"] * bool(lines and more)


def by_row(edge: Edge, taken: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    """A flat record for each listed row, with the row's own ends and the pair's figures.

    A column whose name is that of a field, or is `taken`, gets the ending `_column`.
    """
    figures = edge.model_dump(exclude={"direction", "types", "rows"})
    records = []
    for row in edge.rows:
        record = figures | row.model_dump(exclude={"columns"})
        for name, value in row.columns.items():
            while name in record or name in taken:
                name += "_column"
            record[name] = value
        records.append(record)
    return records or [figures]


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shortened(text.removesuffix("T00:00:00"), VALUE_LENGTH)
