"""The node columns that become features, typed, and those that are left out."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import distinct, flags, floats, quoted
from gcensor_core.data.features.encoding import MOST_TOKENS
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Format, unused_metadata
from gcensor_core.data.profile import LeftOut
from gcensor_core.data.reading import names
from gcensor_core.data.reading.kinds import Formats
from gcensor_core.data.reading.sheet import Sheet
from gcensor_core.data.reading.source import counted, listing

_CODES = ("id", "uuid", "guid", "zip", "zipcode", "postcode", "code", "phone", "ssn", "iban")
_SERIALS = ("index", "idx", "number", "num", "no", "nr", "key", "ref", "row", "serial")
_IGNORED, _ID_LIKE, _EMPTY, _CONSTANT = "ignored on request", "id-like", "empty", "constant"
_WARNINGS = {
    _ID_LIKE: "Left out as id-like, with a different value for nearly every node: {}. To use one, "
    "name it in number_columns, category_columns or text_columns.",
    _EMPTY: "Left out as empty: {}.",
    _CONSTANT: "Left out as the same for every node: {}.",
}


def feature_table(
    nodes: Sheet, formats: Formats, roles: set[int], ignored: set[int]
) -> tuple[pa.Table, list[LeftOut]]:
    fields, arrays = [], []
    reasons: dict[str, list[str]] = defaultdict(list)
    for place, name in enumerate(nodes.names):
        if place in roles:
            continue
        found = _IGNORED if place in ignored else _column(nodes, place, formats)
        if isinstance(found, str):
            reasons[found].append(name)
        else:
            fields.append(pa.field(name, found[0].type, metadata=found[1].metadata()))
            arrays.append(found[0])
    for reason, columns in reasons.items():
        if reason in _WARNINGS:
            nodes.source.warn(_WARNINGS[reason].format(listing(columns, 8)))
    used = {field.name for field in fields}
    unused = [name for name in nodes.names if name not in used]
    unused += [""] if nodes.has_index else []
    table = pa.Table.from_arrays(arrays, schema=pa.schema(fields, unused_metadata(unused)))
    left_out = [LeftOut(column=c, reason=reason) for reason in reasons for c in reasons[reason]]
    return table, left_out


def _column(nodes: Sheet, place: int, formats: Formats) -> tuple[pa.Array, Format] | str:
    """The typed values and their format, or the reason to leave them out."""
    raw, name = nodes.columns[place], nodes.names[place]
    stated = place in formats.stated
    if raw.null_count == len(raw):
        return _EMPTY
    if place == 0 and nodes.has_index and not stated:
        return _ID_LIKE
    form = formats.of(place)
    values, bad = parse(raw, form)
    coded = names.last_word(name) in _CODES and form.kind == "number" and _is_whole(values)
    if not stated and (coded or (bad.any() and _is_mixed(nodes, place, form, bad))):
        form = Format(kind="category", blanks=form.blanks)
        values, bad = parse(raw, form)
    if bad.any():
        row = int(bad.argmax())
        raise nodes.source.error(
            f"The column {quoted(name)} holds {form.kind}s, but {nodes.where(row)} has "
            f"{quoted(raw[row])}. Correct it, put that text in missing_values, or name the column "
            "in category_columns or ignore_columns."
        )
    if values.null_count == len(values):
        return _EMPTY
    if not stated and _is_id_like(name, values, form):
        return _ID_LIKE
    if form.kind in ("category", "text") and not values.null_count and distinct(values) == 1:
        return _CONSTANT
    _check(nodes, place, values, form)
    return values, form


def _is_mixed(nodes: Sheet, place: int, form: Format, bad: np.ndarray) -> bool:
    """Whether the cells that are no numbers are the column's nature, as in 1, 2, 3+, not slips."""
    raw = nodes.columns[place]
    if form.kind != "number":
        return False
    filled, odd = len(raw) - raw.null_count, raw.filter(bad)
    levels = distinct(raw) <= min(12, filled / 3)
    codes = len(odd) > 0.1 * filled and distinct(odd) > 3
    if codes and pc.match_substring_regex(odd, r"^[-+\d.,\p{Sc}% ]+$").true_count > len(odd) / 2:
        return False  # numbers in two notations, or in two currencies
    if levels or codes:
        nodes.source.warn(
            f"The column {quoted(nodes.names[place])} mixes numbers with texts such as "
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


def _check(nodes: Sheet, place: int, values: pa.Array, form: Format) -> None:
    raw, column = nodes.columns[place], f"The column {quoted(nodes.names[place])}"
    if form.kind == "vector":
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        usual = np.bincount(lengths)[1:].argmax() + 1
        if (odd := (lengths != usual) & (lengths > 0)).any():
            raise nodes.source.error(
                f"{column} holds lists of {usual} numbers, but {nodes.where(odd.argmax())} has "
                f"{lengths[odd.argmax()]}. Make them equal, or name it in ignore_columns."
            )
        nodes.source.require_cells(len(values) * int(usual), 1)
    elif form.kind == "category":
        count = distinct(values)
        if count > MOST_TOKENS["category"]:
            nodes.source.warn(
                f"{column} has {count:,} categories. A model tells apart only the "
                f"{MOST_TOKENS['category']} commonest among its training nodes."
            )
        if cells.is_text(raw.type) and distinct(raw.filter(values.is_valid())) > count:
            nodes.source.warn(f"{column} spells some categories in several ways, taken as one.")
    elif form.kind != "tags" and values.null_count > raw.null_count:
        blanked = cells.as_text(raw).filter(flags(values.is_null())).drop_null()
        usual_blanks = ("na", "nan", "null", "none", "n/a", "<na>", "nat", *form.blanks)
        if len(odd := cells.without(blanked, usual_blanks).drop_null()):
            nodes.source.warn(
                f"{column} has {listing(odd.unique().to_pylist())} in "
                f"{counted(len(odd), 'node')}, which was read as no value."
            )
