"""Where a table starts, below any title, export details or group headings."""

import re
from collections.abc import Sequence

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.sources.reading.names import is_telling
from gcensor_core.sources.reading.source import Source, counted

Row = Sequence[str]
MOST_TITLE_ROWS = 30
_NUMERIC = re.compile(r"[-+($€£ ]*[.,]?\d[-+\d.,:/ eETZ]*[%)$€£]?")


def is_numeric(cell: str) -> bool:
    """Loosely: dates and lists of numbers count too."""
    return bool(_NUMERIC.fullmatch(cell))


def stated_header(source: Source) -> int | None:
    return getattr(source.options, f"{source.field}_header")


def first_row(source: Source, rows: Sequence[Row], width: int | None = None) -> int:
    """The place of the header, or else of the first data. `width` is that of a full row."""
    if stated := stated_header(source):
        if stated > len(rows) or not any(rows[stated - 1]):
            message = f"Row {stated} of {source.name} is empty. Count rows from 1, blank ones too."
            raise InputError(f"{source.field}_header", message)
        return stated - 1
    live = [place for place, row in enumerate(rows) if any(row)]
    if not live:
        raise source.error(f"{source.name} has no rows. Export it again.")
    start = live[0] if stated == 0 else _guess(rows, live, width)
    if skipped := [rows[place] for place in live if place < start]:
        source.warn(
            f"Skipped {counted(len(skipped), 'row')} above the table in {source.name}, beginning "
            f"{quoted(' '.join(filter(None, skipped[0])))}. If that is wrong, set "
            f"{source.field}_header."
        )
    return start


def _guess(rows: Sequence[Row], live: list[int], width: int | None) -> int:
    filled = {place: sum(map(bool, rows[place])) for place in live}
    # A header may lack a name for R's row names, or differ by a separator at the end.
    fitting = [
        place
        for place in live[:MOST_TITLE_ROWS]
        if width in (None, len(rows[place]))
        or (width and abs(len(rows[place]) - width) == 1 and _is_wordy(rows[place]))
    ] or live[:1]

    def is_title(above: int, header: int) -> bool:
        apart = not all(any(row) for row in rows[above:header])
        return apart or above not in fitting or filled[above] < filled[header]

    def telling_names(place: int) -> int:
        row = rows[place]
        if place != fitting[0] and not _is_wordy(row, digits=True):
            return 0
        below = rows[place + 1 : place + MOST_TITLE_ROWS]
        return sum(
            is_telling(cell) and not any(cell in other[column : column + 1] for other in below)
            for column, cell in enumerate(row)
            if cell[:1] and not cell[0].isdigit()
        )

    headers = [
        place
        for place in fitting
        if filled[place] > 1
        and (telling_names(place) > 1 or all(is_title(up, place) for up in live if up < place))
    ]
    best = max(headers, key=lambda place: (telling_names(place), -place), default=None)
    if best is not None and telling_names(best):
        return best
    widest = max(filled.values())
    start = next((place for place in fitting if 2 * filled[place] > widest), fitting[0])
    if start + 1 < len(rows) and len(rows[start]) != (width or len(rows[start])):
        following = next((place for place in fitting if place > start), start)
        if not any(rows[start + 1]) and _is_wordy(rows[following]):
            return following
    exact = next((place for place in fitting if width in (None, len(rows[place]))), fitting[0])
    return start if _is_wordy(rows[start]) else exact


def _is_wordy(row: Row, digits: bool = False) -> bool:
    """Whether it could be a header. With `digits`, columns may be called 0, 1 or 2024."""
    cells = [cell for cell in row if cell and not (digits and cell.isdigit())]
    return len(cells) > 1 and not any(map(is_numeric, cells))
