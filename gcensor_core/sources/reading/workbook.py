"""Excel workbooks. Cells become the texts that a careful CSV export would hold."""

import io
import re
from datetime import datetime, time, timedelta
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import SPACES, TEXT, as_text, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.sources.reading.headers import first_row
from gcensor_core.sources.reading.input_file import InputFile, listing
from gcensor_core.sources.reading.names import stands_for
from gcensor_core.sources.reading.sheet import Sheet

_TITLES = {"nodes": "node|vertex|vertices", "edges": "edge|link|relation"}
_HEAD_ROWS = 120
_LAST_ROW = 2**20


def read_workbook(file: InputFile, data: bytes) -> Sheet:
    import openpyxl  # slow to import

    book = openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False
    )
    rows = _rows(file, _choose(file, book.worksheets), _LAST_ROW)
    start = first_row(file, rows[: _HEAD_ROWS + (file.header_row or 0)])
    places = [place for place in range(start, len(rows)) if rows[place]]
    file.require_cells(len(places), max(len(rows[place]) for place in places))
    grid = zip_longest(*(rows[place] for place in places), fillvalue="")
    columns = [as_text(pa.array(column, TEXT)) for column in grid]
    return Sheet.from_grid(file, columns, np.array(places) + 1)


def _choose(file: InputFile, sheets: list[Any]) -> Any:
    option = f"{file.field}_sheet"
    titles = [sheet.title for sheet in sheets]
    if (wanted := getattr(file.options, option)) is not None:
        for known in (list(map(fold, titles)), [str(place + 1) for place in range(len(titles))]):
            if fold(wanted) in known:
                return sheets[known.index(fold(wanted))]
        message = f"{file.name} has no sheet {quoted(wanted)}. It has {listing(titles, 12)}."
        raise InputError(option, message)
    if len(sheets) == 1:
        return sheets[0]
    if typed := [sheet for sheet in sheets if stands_for(sheet.title, file.relation)]:
        return typed[0]
    tables = [
        sheet
        for sheet in sheets
        if sum(sum(map(bool, row)) > 1 for row in _rows(file, sheet, _HEAD_ROWS)) > 1
    ]
    visible = [sheet for sheet in tables if sheet.sheet_state == "visible"]
    named = [sheet for sheet in tables if re.search(_TITLES[file.field], sheet.title, re.I)]
    choices = named or visible or tables or sheets[:1]
    if len(choices) > 1:
        found = listing((sheet.title for sheet in choices), 12)
        raise InputError(option, f"{file.name} has tables on the sheets {found}. Set {option}.")
    return choices[0]


def _rows(file: InputFile, sheet: Any, most: int) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut the table
    rows: list[list[str]] = []
    size = cells = 0
    for found in sheet.iter_rows(max_row=None):
        row = ["" if cell.value is None else _text(cell) for cell in found]
        # One shared text can fill any number of cells, and one far cell makes a row of blanks.
        size, cells = size + sum(map(len, row)), cells + len(row)
        file.require_bytes(size + 8 * cells)
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        if len(rows) == most:
            break
    return rows


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, int | float):
        if abs(value) < 1e15 and value == int(value):
            padded = re.fullmatch("00+", cell.number_format or "")  # shown as 007
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
        # 1.234 as text could be a thousand and more; this is known not to be.
        return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", repr(value))
    # Excel escapes control characters, such as the carriage return in a line break.
    return re.sub(r"_x00[01][0-9A-F]_", " ", str(value)).strip(SPACES)
