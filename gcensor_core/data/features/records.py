"""New nodes' raw JSON values as rows of a typed table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.features.cells import TEXT, as_text, quoted
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Encoding, Format, fold

FIELD = "new_nodes"
_CURES = {
    "number": "Give a number, such as 12.5",
    "boolean": "Give true or false",
    "date": "Give a date, such as '2024-01-31'",
    "category": "Give one text",
    "text": "Give one text",
    "vector": "Give a list of {} numbers",
    "tags": "Give a list of texts",
}


def records_table(
    encodings: Sequence[Encoding], others: Sequence[str], records: Sequence[Mapping[str, Any]]
) -> pa.Table:
    known = {fold(encoding.column): encoding.column for encoding in encodings}
    unused = set(map(fold, others))
    rows = [_by_column(record, known, unused) for record in records]
    # Columns of one format are parsed as one, since a bag of words has thousands.
    groups = defaultdict(list)
    for encoding in encodings:
        groups[encoding.format, len(encoding.scaling.centres)].append(encoding)
    columns = {}
    for (form, length), group in groups.items():
        values = [row.get(encoding.column) for encoding in group for row in rows]
        typed, bad = _parse(values, form, length)
        if bad.any():
            column, row = divmod(int(bad.argmax()), len(rows))
            raise _refusal(group[column], row, values[bad.argmax()])
        for place, encoding in enumerate(group):
            columns[encoding.column] = typed.slice(place * len(rows), len(rows))
    return pa.table(columns)


def _by_column(
    record: Mapping[str, Any], known: dict[str, str], unused: set[str]
) -> dict[str, Any]:
    row = {}
    for name, value in record.items():
        key = fold(name)
        if key in known:
            if known[key] in row:
                raise InputError(FIELD, f"The column {quoted(name)} is given twice. Keep one.")
            row[known[key]] = value
        elif key not in unused:
            cure = suggest(name, known.values()) if known else "This model takes no columns."
            cure = cure if len(cure) < 400 else cure[:400].rpartition(", ")[0] + " and more."
            raise InputError(FIELD, f"The dataset has no column {quoted(name)}. {cure}")
    return row


def _parse(values: list[Any], form: Format, length: int) -> tuple[pa.Array, np.ndarray]:
    """A JSON value is written as the file would have it, or passed as the list that it is."""
    texts, lists = [], []
    bad = np.zeros(len(values), bool)
    for place, value in enumerate(values):
        listed = isinstance(value, list | tuple) and form.kind in ("vector", "tags")
        try:
            items = [_cell(item, form) for item in (value if listed else [value])]
        except (TypeError, ValueError):
            bad[place], items = True, [None]
        texts.append(None if listed else items[0])
        lists.append(items if listed else None)
    typed, wrong = parse(pa.array(texts, TEXT), form)
    if form.kind in ("vector", "tags"):
        given, wrong_items = parse(pa.array(lists, pa.list_(TEXT)), form)
        choice = np.arange(len(values)) + len(values) * np.array([bool(items) for items in lists])
        typed, wrong = pa.concat_arrays([typed, given]).take(choice), wrong | wrong_items
    if form.kind == "vector":
        wrong |= typed.value_lengths().fill_null(length).to_numpy() != length
    return typed, bad | wrong


def _cell(value: Any, form: Format) -> str | None:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str):
        return value and value.encode().decode()  # JSON can carry text that no encoding can
    if not isinstance(value, int | float):
        raise TypeError
    if form.kind in ("number", "vector"):
        text = repr(int(value) if isinstance(value, bool) else value)
        return text.replace(".", ",") if form.decimal == "comma" else text
    return as_text(pa.array([value]))[0].as_py() if isinstance(value, float) else str(value)


def _refusal(encoding: Encoding, row: int, value: Any) -> InputError:
    cure = _CURES[encoding.format.kind].format(len(encoding.scaling.centres))
    where = f"New node {row + 1} has {quoted(value)} in the column {quoted(encoding.column)}"
    return InputError(FIELD, f"{where}. {cure}, or null for no value.")
