"""The columns of nodes or edges that become features, typed, and those that are left out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import LeftOut
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import distinct, flags, floats, quoted
from gcensor_core.data.features.edges import MOST_TOKENS as MOST_EDGE_TOKENS
from gcensor_core.data.features.encoding import MOST_TOKENS
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Format, unused_metadata
from gcensor_core.data.guesses import SetAside
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.input_file import counted, listing
from gcensor_core.sources.reading.kinds import Formats
from gcensor_core.sources.reading.sheet import Sheet

_CODES = (
    *("id", "uuid", "guid", "zip", "zipcode", "postcode", "code", "ssn", "iban", "isbn", "sku"),
    *("phone", "telephone", "tel", "mobile", "fax", "msisdn", "phonenumber"),
    *("ip", "address", "addr", "street"),
)
_SERIALS = ("index", "idx", "number", "num", "no", "nr", "key", "ref", "row", "serial")
_PLAIN_BLANKS = ("na", "nan", "null", "none", "n/a", "<na>", "nat")
_DATED = re.compile(r"date|since|born|birth|created|opened|closed|joined|_at$|_on$", re.I)
FEW_CELLS = 200  # up to so many, those of a column that is no id may all differ by chance
IGNORED = "ignored on request"
_ID_LIKE, _EMPTY, _CONSTANT = "id-like", "empty", "constant"
_WARNINGS = {
    _ID_LIKE: "Left out as id-like, with a different value for nearly every {item}: {}. To use "
    "one, name it in number_columns, category_columns, tag_columns or text_columns.",
    _EMPTY: "Left out as empty: {}.",
    _CONSTANT: "Left out as the same for every {item}: {}.",
}


class Features(NamedTuple):
    columns: pa.Table
    left_out: list[LeftOut]
    set_aside: list[SetAside]  # those left out that a model from other data may read


def feature_table(
    sheet: Sheet, ids: pa.Array | None, formats: Formats, roles: set[int], dropped: dict[int, str]
) -> Features:
    """All columns but `roles`. `dropped` gives the reason for each that the caller leaves out."""
    fields, arrays, set_aside = [], [], list[SetAside]()
    reasons: dict[str, list[str]] = defaultdict(list)
    for place, name in enumerate(sheet.names):
        if place in roles:
            continue
        found = dropped.get(place) or _column(sheet, place, ids, formats)
        if isinstance(found, str):
            reasons[found].append(name)
            if place not in dropped and not _is_an_id(sheet, place, ids):
                set_aside += _set_aside(sheet, place, formats, found)
        else:
            fields.append(pa.field(name, found[0].type, metadata=found[1].metadata()))
            arrays.append(found[0])
    for reason, columns in reasons.items():
        if reason in _WARNINGS:
            sheet.file.warn(
                _WARNINGS[reason].format(listing(map(sheet.qualified, columns), 8), item=sheet.item)
            )
    used = {field.name for field in fields}
    unused = [name for name in sheet.names if name not in used]
    unused += [""] if sheet.has_index else []
    table = pa.Table.from_arrays(arrays, schema=pa.schema(fields, unused_metadata(unused)))
    of: Literal["nodes", "edges"] = "edges" if sheet.item == "edge" else "nodes"
    left_out = [
        LeftOut(column=sheet.qualified(name), reason=reason, of=of)
        for reason in reasons
        for name in reasons[reason]
    ]
    return Features(table, left_out, set_aside)


def _is_an_id(sheet: Sheet, place: int, ids: pa.Array | None) -> bool:
    return (place == 0 and sheet.has_index) or (
        ids is not None and sheet.columns[place].equals(ids)
    )


def _set_aside(sheet: Sheet, place: int, formats: Formats, reason: str) -> Iterator[SetAside]:
    raw = sheet.columns[place]
    blank = SetAside(column=sheet.names[place], of="edge" if sheet.item == "edge" else "node")
    if reason == _EMPTY:
        yield blank
    elif reason == _CONSTANT:
        cell = cells.as_text(raw[:1])[0].as_py()
        yield blank.model_copy(update={"format": formats.of(place), "cells": (cell,)})
    elif sheet.item == "node" and len(raw) - raw.null_count <= FEW_CELLS:
        rows = np.flatnonzero(flags(raw.is_valid()))
        texts = tuple(cells.as_text(raw.take(rows)).to_pylist())
        kept = {"format": formats.of(place), "cells": texts, "rows": tuple(rows.tolist())}
        yield blank.model_copy(update=kept)


def _column(
    sheet: Sheet, place: int, ids: pa.Array | None, formats: Formats
) -> tuple[pa.Array, Format] | str:
    """The typed values and their format, or the reason to leave them out."""
    raw, name = sheet.columns[place], sheet.names[place]
    stated = place in formats.stated
    if raw.null_count == len(raw):
        return _EMPTY
    if not stated and _is_an_id(sheet, place, ids):
        return _ID_LIKE
    form = formats.of(place)
    if form.kind in ("date", "boolean") and cells.kind_of(raw.type) != form.kind:
        raw = cells.as_text(raw)  # or any number would pass for one
    if (
        sheet.item == "edge"
        and form.kind == "category"
        and not stated
        and _is_id_like(name, raw, form)
    ):
        return _ID_LIKE  # before millions of transaction ids are each given one spelling
    values, bad = parse(raw, form)
    word = names.last_word(re.sub(r"(?i)(?<=phone|..tel|obile)[\W_]*(number|num|no|nr)$", "", name))
    coded = word in _CODES and form.kind == "number" and _is_whole(values)
    # The version 1.10 is not 1.1, and 10.12.14 is no date.
    coded |= word in ("version", "ver") and form.kind in ("number", "date")
    if not stated and (coded or (bad.any() and _is_mixed(sheet, place, form, bad))):
        form = Format(kind="category", blanks=form.blanks)
        values, bad = parse(raw, form)
    if bad.any():
        row = int(bad.argmax())
        raise sheet.file.error(
            f"The column {quoted(name)} holds {form.kind}s, but {sheet.where(row)} has "
            f"{quoted(raw[row])}. Correct it, put that text in missing_values, or name the column "
            "in ignore_columns or under its kind, as in category_columns."
        )
    if values.null_count == len(values):
        return _EMPTY
    if not stated and _is_id_like(name, values, form):
        return _ID_LIKE
    # A weight of 1 on every edge says nothing, and a graph without edge data trains faster.
    plain = form.kind in ("category", "text") or (
        sheet.item == "edge" and not stated and form.kind not in ("vector", "tags")
    )
    # What is the same in the table of one type is not the same in the whole graph.
    if plain and not sheet.file.type and not values.null_count and distinct(values) == 1:
        return _CONSTANT
    doubts: Iterable[str] = ()
    if form.kind == "vector":
        _require_even(sheet, place, values)
    elif form.kind == "category":
        doubts = _category_doubts(raw, values, sheet.item)
    elif form.kind in ("number", "boolean", "date"):
        doubts = _number_doubts(name, raw, values, form, sheet.item)
    for doubt in doubts:
        sheet.file.warn(f"The column {quoted(name)} {doubt}")
    return values, form


def _is_mixed(sheet: Sheet, place: int, form: Format, bad: np.ndarray) -> bool:
    """Whether the cells that are no numbers are the column's nature, as in 1, 2, 3+, not slips."""
    raw = sheet.columns[place]
    if form.kind != "number":
        return False
    filled, odd = len(raw) - raw.null_count, raw.filter(bad)
    levels = distinct(raw) <= min(12, filled / 3)
    codes = len(odd) > 0.1 * filled and distinct(odd) > 3
    if codes and pc.match_substring_regex(odd, r"^[-+\d.,\p{Sc}% ]+$").true_count > len(odd) / 2:
        return False  # numbers in two notations, or in two currencies
    if levels or codes:
        sheet.file.warn(
            f"The column {quoted(sheet.names[place])} mixes numbers with texts such as "
            f"{quoted(odd[0])}, so it was not read as numbers. If those are blanks, put them in "
            "missing_values."
        )
    return levels or codes


def _is_whole(values: pa.Array) -> bool:
    numbers = floats(values.drop_null())
    return bool((numbers == np.trunc(numbers)).all() and (numbers > 1).any())


def _is_id_like(name: str, values: pa.Array, form: Format) -> bool:
    filled = len(values) - values.null_count
    if form.kind == "category":
        return filled >= 5 and distinct(values) > 0.9 * filled
    if form.kind != "number" or filled < 5 or (values.type == pa.int8() and filled > 256):
        return False
    if not _is_whole(values) or distinct(values) < filled:
        return False
    numbers = floats(values.drop_null())
    counter = np.ptp(numbers) + 1 == filled >= 20 and not 1 < abs(numbers.min()) < 1000
    return counter or names.last_word(name) in _SERIALS


def _require_even(sheet: Sheet, place: int, vectors: pa.Array) -> None:
    lengths = pc.list_value_length(vectors).fill_null(0).to_numpy()
    usual = np.bincount(lengths)[1:].argmax() + 1
    if (odd := (lengths != usual) & (lengths > 0)).any():
        raise sheet.file.error(
            f"The column {quoted(sheet.names[place])} holds lists of {usual} numbers, but "
            f"{sheet.where(odd.argmax())} has {lengths[odd.argmax()]}. Make them equal, or name "
            "it in ignore_columns."
        )
    sheet.file.require_cells(len(vectors) * int(usual), 1)


def _category_doubts(raw: pa.Array, values: pa.Array, item: str) -> Iterator[str]:
    found = values.unique().drop_null()
    most = MOST_EDGE_TOKENS if item == "edge" else MOST_TOKENS["category"]
    if len(found) > most:
        yield (
            f"has {len(found):,} categories. A model tells apart only the "
            f"{most} commonest among the {item}s that it trains on."
        )
    if distinct(raw.filter(values.is_valid())) > len(found):
        yield "spells some categories in several ways, which were taken as one."
    dotted = found.filter(pc.ends_with(found, "."))
    if len(alike := dotted.filter(pc.is_in(pc.utf8_rtrim(dotted, "."), found))):
        yield f"has the category {quoted(alike[0])} with and without its period. Spell them alike."


def _number_doubts(
    name: str, raw: pa.Array, values: pa.Array, form: Format, item: str
) -> Iterator[str]:
    if values.null_count > raw.null_count:
        blanked = cells.as_text(raw).filter(flags(values.is_null())).drop_null()
        if len(odd := cells.without(blanked, _PLAIN_BLANKS + form.blanks).drop_null()):
            texts = listing(odd.unique().to_pylist())
            yield f"has {texts} in {counted(len(odd), item)}, which was read as no value."
    if form.kind == "number" and _DATED.search(name):
        low, high = pc.min_max(values).as_py().values()
        if 20_000 < low <= high < 60_000:
            yield "was read as numbers. If they are a spreadsheet's dates, save them as dates."
