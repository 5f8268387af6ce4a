"""CSV, TSV and space-separated text. Every cell is read as text, so that ids stay exact."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gcensor_core.data.features.cells import TEXT, as_text, quoted
from gcensor_core.sources.reading import dialect
from gcensor_core.sources.reading.layout import first_row, is_numeric, stated_header
from gcensor_core.sources.reading.names import is_telling
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.source import Source, counted

_HEAD_LINES, _HEAD_BYTES = 120, 2**23
_COMMENT = re.compile(r"\s*(?:[#%]+(?:\s|$)|%%|```)")
_SEP_LINE = re.compile(r'"?sep=(.)"?\s*', re.I)
_EDGE_DATA = re.compile(rb"^(\S+ \S+) (\{.*\})$", re.M)  # as NetworkX writes an edge list


def read_delimited(source: Source, data: bytes) -> Sheet:
    if _EDGE_DATA.match(data[:_HEAD_BYTES]):
        data = _EDGE_DATA.sub(lambda m: b'%b "%b"' % (m[1], m[2].replace(b'"', b"'")), data)
        data = data.replace(b' "{}"\n', b' ""\n')
    head = data[:_HEAD_BYTES].split(b"\n", _HEAD_LINES + (stated_header(source) or 0))
    if len(head) > 1 and (len(head) > _HEAD_LINES or len(data) > _HEAD_BYTES):
        head.pop()  # the rest, or a part of a line
    lines, delimiter = _without_comments(source, [line.decode(errors="replace") for line in head])
    rows, ends = dialect.split_lines(lines, delimiter)
    start = first_row(source, rows, dialect.usual_width(rows))
    below = [row for row in rows[start + 1 :] if any(row)]
    first, width = _aligned(source, rows[start], below)
    source.require_cells(data.count(b"\n"), width)

    offset = sum(len(line) + 1 for line in head[: ends[start]])
    begins = ends[start - 1] if start else 0
    if ends[start] > begins + 1:  # a stray quote in the first row would hide those below
        dialect.repair_quotes(
            source, "\n".join(lines[begins : ends[start]]).encode(), delimiter, begins
        )
    body = dialect.single_spaces(data[offset:]) if delimiter == " " else data[offset:]
    body, quoting = dialect.repair_quotes(source, body, delimiter, ends[start])
    from_r = quoting and _is_from_r(lines[begins:], delimiter)
    columns, numbers = _parse(source, body, delimiter, width, start + 1, quoting, from_r)
    del body
    for place, cell in enumerate(first):
        columns[place] = as_text(pa.concat_arrays([pa.array([cell], TEXT), *columns[place].chunks]))
    return Sheet.from_grid(source, columns, np.append(start + 1, numbers), delimiter)


def _without_comments(source: Source, lines: list[str]) -> tuple[list[str], str]:
    """Blanks the comments at the top, except one that is the header. Also gives the delimiter."""
    stated = _SEP_LINE.fullmatch(lines[0])
    lines = ["" if stated else lines[0], *lines[1:]]
    top = next(
        (place for place, line in enumerate(lines) if line.strip() and not _COMMENT.match(line)),
        len(lines),
    )
    if lines[0].startswith("%%MatrixMarket"):
        top += 1  # its first row gives sizes
    delimiter = stated[1] if stated else dialect.find_delimiter(source, lines[top:] or lines)
    bare = [line.lstrip("#% ") for line in lines[:top]]
    kept = [""] * len(bare)
    header = stated_header(source)
    if header and header <= len(bare):
        kept[header - 1] = bare[header - 1]
    elif top and header is None:
        names = dialect.split_lines(bare[-1:], delimiter)[0][0]
        rows = dialect.split_lines(lines[top : top + 5], delimiter)[0]
        # A sentence also falls into cells at its spaces.
        telling = sum(map(is_telling, names)) > (delimiter == " ")
        if rows and telling and len(names) == len(rows[0]) and not any(map(is_telling, rows[0])):
            kept[-1] = bare[-1]
    return kept + lines[top:], delimiter


def _aligned(source: Source, first: list[str], below: list[list[str]]) -> tuple[list[str], int]:
    """The first row at the width of those below it, if it is a header that is off by one."""
    width = dialect.usual_width(below)
    if len(first) == width + 1 and not first[-1]:
        first = first[:-1]
    elif len(first) == width - 1 and not any(len(row) == len(first) for row in below):
        trailing = not any(row[-1] for row in below if len(row) == width)
        first = [*first, ""] if trailing else ["", *first]
        if not trailing:
            source.warn(
                f"The header of {source.name} is one name short, so the first column was taken "
                "for row names. If that is wrong, complete the header."
            )
    return first, len(first)


def _is_from_r(lines: list[str], delimiter: str) -> bool:
    """R quotes every text, so its bare NA is a blank."""
    header, *others = (re.sub(r'"[^"]*"', "", line).split(delimiter) for line in lines[:20])
    bare = {cell for row in others for cell in row} - {"", "NA", "TRUE", "FALSE", "Inf", "NaN"}
    return not any(header) and all(map(is_numeric, bare))


def _parse(
    source: Source, body: bytes, delimiter: str, width: int, above: int, quoting: bool, from_r: bool
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns, and each row's number in the file."""
    if not body:
        return [pa.chunked_array([], TEXT)] * width, np.zeros(0, np.int64)
    skipped: list[int] = []
    comments: list[str] = []
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.startswith("#"):
            comments.append(row.text)
        elif row.text.strip(f' \t"`{delimiter}'):
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Arrow numbers the rows only when it reads on one thread.
            pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if quoting else False,
                newlines_in_values=quoting,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=["NA"],
                strings_can_be_null=from_r,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise source.error(
            f"Row {above + ragged[0].number} of {source.name} has "
            f"{counted(ragged[0].actual_columns, 'cell')}, not {width}: {quoted(ragged[0].text)}. "
            f"Complete or remove it, and put quotes around a cell that holds {delimiter!r}. If "
            "that is not the separator, set delimiter."
        ) from None
    if comments:
        lines = counted(len(comments), "comment line")
        source.warn(f"Skipped {lines} in {source.name}, beginning {quoted(comments[0])}.")
    numbers = np.delete(np.arange(table.num_rows + len(skipped)), skipped)
    return table.columns, numbers + above + 1
