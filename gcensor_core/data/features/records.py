"""The raw JSON values of new nodes or new edges, as rows of a typed table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.features.cells import TEXT, as_text, floats, quoted
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Clock, Encoding, Format, fold
from gcensor_core.data.times import EPOCH_SECONDS

Item = Literal["node", "edge"]
_FIELDS = {"node": "new_nodes", "edge": "add_edges"}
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
    encodings: Sequence[Encoding],
    others: Sequence[str],
    records: Sequence[Mapping[str, Any]],
    item: Item = "node",
) -> pa.Table:
    known = {fold(encoding.column): encoding.column for encoding in encodings}
    unused = set(map(fold, others))
    rows = [_by_column(record, known, unused, item) for record in records]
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
            raise _refusal(group[column], row, values[bad.argmax()], item)
        for place, encoding in enumerate(group):
            part = slice(place * len(rows), (place + 1) * len(rows))
            columns[encoding.column] = _respelt(typed[part], values[part], encoding)
    return pa.table(columns)


def read_times(values: list[Any], clock: Clock) -> np.ndarray:
    """New edges' times in the graph's unit, with NaN for none."""
    typed, bad = _parse(values, clock.format, 1)
    times, dated = floats(typed), clock.format.kind == "date"
    if dated:  # a date may also come as epoch seconds, but 2024 or milliseconds are none
        seconds = floats(_parse(values, Format(kind="number"), 1)[0])
        epoch = bad & (EPOCH_SECONDS[0] <= seconds) & (seconds < EPOCH_SECONDS[1])
        times, bad = np.where(epoch, seconds, times), bad & ~epoch
    if bad.any():
        cure = "a date, such as '2024-01-31'" if dated else "a number, as the graph's edges have"
        message = f"{quoted(values[bad.argmax()])} is not a time. Give {cure}."
        raise InputError(f"add_edges.{bad.argmax()}.time", message)
    return times * clock.factor


def _respelt(typed: pa.Array, given: list[Any], encoding: Encoding) -> pa.Array:
    """Parsing folds categories and tags, but a table that came from Python has them unfolded."""
    if encoding.format.kind not in ("category", "tags"):
        return typed
    spelt, cells = {fold(token): token for token in encoding.tokens}, typed.to_pylist()
    if encoding.format.kind == "tags":
        return pa.array([c and [spelt.get(tag, tag) for tag in c] for c in cells], typed.type)
    pairs = zip(given, cells, strict=True)
    return pa.array([raw if raw in encoding.tokens else spelt.get(c, c) for raw, c in pairs], TEXT)


def _by_column(
    record: Mapping[str, Any], known: dict[str, str], unused: set[str], item: Item
) -> dict[str, Any]:
    row, field = {}, _FIELDS[item]
    for name, value in record.items():
        key = fold(name)
        if key in known:
            if known[key] in row:
                raise InputError(field, f"The column {quoted(name)} is given twice. Keep one.")
            row[known[key]] = value
        elif key not in unused:
            cure = suggest(name, known.values()) if known else "This model takes no columns."
            cure = cure if len(cure) < 400 else cure[:400].rpartition(", ")[0] + " and more."
            owner = "The dataset has" if item == "node" else "The edges have"
            raise InputError(field, f"{owner} no column {quoted(name)}. {cure}")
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
    if isinstance(value, np.datetime64):  # in nanoseconds, its item is a plain number
        value = value.astype("M8[us]")
    value = value.item() if isinstance(value, np.generic) else value
    value = value.isoformat() if isinstance(value, date) else value
    if value is None or isinstance(value, str):
        return value and value.encode().decode()  # JSON can carry text that no encoding can
    if not isinstance(value, int | float):
        raise TypeError
    if form.kind in ("number", "vector"):
        text = repr(int(value) if isinstance(value, bool) else value)
        return text.replace(".", ",") if form.decimal == "comma" else text
    return as_text(pa.array([value]))[0].as_py() if isinstance(value, float) else str(value)


def _refusal(encoding: Encoding, row: int, value: Any, item: Item) -> InputError:
    cure = _CURES[encoding.format.kind].format(len(encoding.scaling.centres))
    where = f"New {item} {row + 1} has {quoted(value)} in the column {quoted(encoding.column)}"
    return InputError(_FIELDS[item], f"{where}. {cure}, or null for no value.")
