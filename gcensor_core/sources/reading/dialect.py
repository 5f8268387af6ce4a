"""What separates the cells of a text file, and how they are quoted."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import SPACES
from gcensor_core.sources.reading.names import is_telling
from gcensor_core.sources.reading.source import Source

DELIMITERS = ("\t", ";", "|", ",", " ")  # the likelier to stand inside a cell, the later
_QUOTED = rb'"(?:[^"]++|"")*+"'
_QUOTED_ID = re.compile(rb'\s*"[^"\t\n]*"\t')
_SWALLOWED_ROW = re.compile(rb'"(?<![^\t\n]")(?![\t\n])(?=[^"\n]*+\n)(?=[^"\t]*+\t)')

csv.field_size_limit(2**31 - 1)  # one cell may hold a long vector


def split_lines(lines: Sequence[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and how many lines have been used after each."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    bare = delimiter == "\t" and _is_bare_tsv("\n".join(lines).encode())
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
    )
    pairs = [([cell.strip(SPACES) for cell in row], reader.line_num) for row in reader]
    return [row for row, _ in pairs], [end for _, end in pairs]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells above one. In a tie, the later rows decide."""
    widths = Counter(len(row) for row in reversed(rows) if any(row) and len(row) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def find_delimiter(source: Source, lines: list[str]) -> str:
    stated = source.options.delimiter
    # The option covers two files, of which only one may need it.
    if stated and 2 * sum(stated in line for line in lines) >= sum(map(bool, lines)):
        return stated
    present = [mark for mark in DELIMITERS if any(mark in line for line in lines)]
    scores = {mark: _score(split_lines(lines, mark)[0], mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not any(scores[best]):
        raise InputError(
            "delimiter",
            f"{source.name} has one column only. Nodes need an id and a label, and edges two "
            "ends. If something else separates its cells, set delimiter.",
        )
    return best


def _score(rows: list[list[str]], delimiter: str) -> tuple[float, ...]:
    rows = [row for row in rows if any(row)]
    width = usual_width(rows)
    if width == 1:
        return (0,)
    even = [place for place, row in enumerate(rows) if len(row) == width]
    titles = min(even[0], 10, len(rows) // 2)
    share = len(even) / (len(rows) - titles)
    if delimiter == " " and any(cell[-1:] in (",", ";", "|") for cell in rows[even[-1]]):
        share /= 2  # the spaces only follow the real separator
    headed = any(map(is_telling, rows[even[0]][:50]))
    # Without a header, a list in each row is as regular as the real separator. It splits the id.
    whole_id = delimiter == "\t" or not re.search(r",\S|^\d+ [-\d.]+$", rows[even[-1]][0][:200])
    return share >= 0.8, headed, share, whole_id, 0 if delimiter == " " else len(even)


def single_spaces(data: bytes) -> bytes:
    """Columns that are aligned with spaces or tabs, with one space between them."""
    if b'"' in data:
        data = re.sub(rb'("[^"\n]*")|[ \t]+', lambda found: found[1] or b" ", data)
    else:
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def repair_quotes(source: Source, data: bytes, delimiter: str, lines: int) -> tuple[bytes, bool]:
    """The data, and whether quotes enclose cells. Arrow lets an open quote swallow rows."""
    if b'"' not in data:
        return data, False
    if delimiter == "\t" and _is_bare_tsv(data):
        return data, False
    mark = re.escape(delimiter.encode())
    fault = _first_fault(data, mark)
    if fault is not None and b'\\"' in data:
        escaped = data.replace(b'\\"', b'""')
        if _first_fault(escaped, mark) is None:
            return escaped, True
    if fault is not None and delimiter != " ":
        padded = rb"(?<![^%b\n]) *+(%b) *+(?![^%b\n])" % (mark, _QUOTED, mark)
        data = re.sub(padded, rb"\1", data)
        fault = _first_fault(data, mark)
    if fault is None:
        return data, True
    if delimiter == "\t" and not _QUOTED_ID.match(data):
        return data, False
    line = lines + data.count(b"\n", 0, fault) + 1
    raise source.error(
        f"Line {line} of {source.name} has a quotation mark that does not enclose its cell. "
        'Put the cell in quotes and double those inside it, as in "5"" disk".'
    )


def _is_bare_tsv(data: bytes) -> bool:
    """Many programs write TSV without quoting, where a quotation mark is only text."""
    return not _QUOTED_ID.match(data) and bool(_SWALLOWED_ROW.search(data))


def _first_fault(data: bytes, mark: bytes) -> int | None:
    cell = rb'(?:%b|(?! *+")[^%b\n]*+)(?:[%b\n]|\Z)' % (_QUOTED, mark, mark)
    if mark == re.escape(b" "):
        cell = cell.replace(b'(?! *+")', b'(?!")')
    cells = re.compile(rb"(?:%b){1,50000}" % cell)  # in steps, so that other threads get a turn
    place = 0
    while place < len(data):
        if (found := cells.match(data, place)) is None:
            return place
        place = found.end()
    return None
