"""CSV, TSV and space-separated text. Every cell is read as text, so that ids stay exact."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import TEXT, as_text, quoted
from gcensor_core.sources.reading.headers import first_row, usual_width
from gcensor_core.sources.reading.input_file import InputFile, counted
from gcensor_core.sources.reading.names import is_telling
from gcensor_core.sources.reading.sheet import Sheet

_DELIMITERS = ("\t", ";", "|", ",", " ")  # the likelier to stand inside a cell, the later
_COMMENTS = re.compile(r'(?:(?:[#%]+(?:[ \t].*)?|%%.*|```.*|"?sep=.*| *)\n)*+')
_QUOTED = r'"(?:[^"]++|"")*+"'


def read_delimited(file: InputFile, data: bytes) -> Sheet:
    text = file.text(data) + "\n"
    if re.match(r"\S+ \S+ \{.*\}\n", text):  # NetworkX writes an edge's attributes in braces
        text = re.sub(r"(?m) (\{.*\})$", lambda m: ' "{}"'.format(m[1].replace('"', "'")), text)
        text = text.replace(' "{}"\n', ' ""\n')
    text = _without_comments(text)
    head = _head(text, 120 + (file.header_row or 0))
    mark = _delimiter(file, head)
    if mark == " ":
        text = re.sub(r"[ \t]{2,}|\t", " ", text).replace("\n ", "\n").replace(" \n", "\n")
        text = text.lstrip(" ")
    elif f'{mark} "' in head or f'" {mark}' in head:  # Arrow wants quotes next to the separator
        text = re.sub(rf"(?<![^{re.escape(mark)}\n]) *+({_QUOTED}) *+", r"\1", text)
    rows = _rows(head, mark)
    start = first_row(file, rows)
    text, width = text.split("\n", start)[-1], len(rows[start])
    below = [row for row in rows[start + 1 :] if any(row)]
    if below and all(len(row) == width + 1 for row in below):
        # The rows end with a separator, or they start with R's row names, which have no title.
        trailing = not any(row[-1] for row in below)
        text, width = text.replace("\n", mark + "\n", 1) if trailing else mark + text, width + 1
    file.require_cells(text.count("\n"), width)
    return _parse(file, text, mark, width, start)


def _head(text: str, lines: int) -> str:
    return "\n".join(text[: 2**23].split("\n", lines)[:-1])


def _without_comments(text: str) -> str:
    """Blanks the comments at the top. The last is kept if it is the only line to name columns."""
    comments = _COMMENTS.match(text)[0]  # type: ignore[index]
    if not comments:
        return text
    body, last = text[len(comments) :], comments.split("\n")[-2].lstrip("#% ")
    a, b = (re.split(r"[\s,;|]+", line.strip()) for line in (last, body.partition("\n")[0]))
    named = len(a) == len(b) and any(map(is_telling, a)) and not any(map(is_telling, b))
    return "\n" * (comments.count("\n") - 1) + (last if named else "") + "\n" + body


def _rows(head: str, mark: str) -> list[list[str]]:
    """The cells, closely enough to choose the separator and the header."""
    cell = rf"(?<![^{re.escape(mark)}\n ]){_QUOTED}"
    lines = re.sub(cell, lambda m: re.sub(r"[^\w.:]", "_", m[0][1:-1]) or "_", head).split("\n")
    return [[c.strip() for c in line.split(None if mark == " " else mark)] for line in lines]


def _delimiter(file: InputFile, head: str) -> str:
    stated = file.options.delimiter
    if stated and stated in head:  # the option covers two files, and only one may need it
        return stated

    def fit(mark: str) -> tuple[float, ...]:
        rows = [row for row in _rows(head, mark) if any(row)]
        if (width := usual_width(rows)) == 1:
            return (0,)
        even = [place for place, row in enumerate(rows) if len(row) == width]
        share = len(even) / (len(rows) - min(even[0], 10, len(rows) // 2))  # titles apart
        first, last = rows[even[0]], rows[even[-1]]
        if mark == " " and any(cell[-1:] in (",", ";", "|") for cell in last):
            share /= 2  # the spaces only follow the real separator
        # A list in each row is as regular as the real separator, but leaves more in the id's cell.
        whole_id = mark == "\t" or not re.search(r",\S|^\d+ [-\d.]+$", last[0][:200])
        return share >= 0.8, any(map(is_telling, first[:50])), share, whole_id, mark != " "

    best = max(_DELIMITERS, key=fit)
    if file.fewest_columns == 1 and best == " " and " " not in head.strip().partition("\n")[0]:
        return "\t"  # one column, of ids that hold spaces
    if not any(fit(best)) and file.fewest_columns > 1:
        raise InputError(
            "delimiter",
            f"{file.name} has one column only. Nodes need an id and a label, and edges two "
            "ends. If something else separates its cells, set delimiter.",
        )
    return best


def _open_quote(text: str, mark: str) -> int | None:
    """Where a quotation mark opens a cell and does not end it. Arrow would swallow the rows."""
    ends = re.escape(mark) + r"\n"
    one_row = r'(?!"[^"\n]*\t[^"\n]*\n)' if mark == "\t" else ""
    closed = re.compile(rf'(?:[^"]++|(?<=[^{ends}])"|{one_row}{_QUOTED}(?= *[{ends}])){{1,50000}}')
    place = 0
    while found := closed.match(text, place):  # in steps, so that other threads get a turn
        place = found.end()
    return place if place < len(text) else None


def _parse(file: InputFile, text: str, mark: str, width: int, above: int) -> Sheet:
    fault = _open_quote(text, mark)
    if fault is not None and '\\"' in text:  # as Spark and MySQL write a quote inside a cell
        text = text.replace('\\"', '""')
        fault = _open_quote(text, mark)
    if fault is not None and mark != "\t":  # many programs write TSV with quotes as plain text
        line = above + text.count("\n", 0, fault) + 1
        raise file.error(
            f"Line {line} of {file.name} has a quotation mark that does not enclose its cell. "
            'Put the cell in quotes and double those inside it, as in "5"" disk".'
        )
    skipped, ragged = [], []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f' \t"`{mark}') and not row.text.startswith("#"):
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            # Arrow numbers the rows only when it reads on one thread.
            pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=mark,
                quote_char='"' if fault is None else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=["NA"],  # R quotes every text, so its bare NA is a blank
                strings_can_be_null=bool(re.match(r'.?".*"\n.*"', text)),
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        edges = " In an adjacency list, give each edge a row of its own." * (file.field == "edges")
        raise file.error(
            f"Row {above + ragged[0].number} of {file.name} has "
            f"{counted(ragged[0].actual_columns, 'cell')}, not {width}: {quoted(ragged[0].text)}. "
            f"Complete or remove it, and put quotes around a cell that holds {mark!r}. If that is "
            f"not the separator, set delimiter.{edges}"
        ) from None
    numbers = np.delete(np.arange(table.num_rows + len(skipped)), skipped) + above + 1
    return Sheet.from_grid(
        file, [as_text(c.combine_chunks()) for c in table.columns], numbers, mark
    )
