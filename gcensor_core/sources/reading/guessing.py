"""The formats that one column of texts could have. More than one means that it is ambiguous."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import Kind
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import distinct
from gcensor_core.data.features.numbers import common_unit, plain_numbers
from gcensor_core.data.features.parsing import (
    BRACKETED,
    FALSE,
    NO_VALUE,
    TRUE,
    UNSPACED,
    scalars,
    split_items,
    unwrapped,
)
from gcensor_core.data.features.schema import DateOrder, Format

SAMPLE = 1000
NUMBER, CATEGORY, TEXT = Format(kind="number"), Format(kind="category"), Format(kind="text")
_COMMA = Format(kind="number", decimal="comma")
_GROUPED = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_CODE = r"^(0\d+|\d{16,18})$"  # a leading zero, or too long to be a quantity
_ADDRESS = r"^\d{1,3}(\.\d{1,3}){3}(/\d+|:\d+)?$"
_PHONE = (
    r"^(\+\d[\d ()-]{7,}|0\d+( \d\d+)+|\d{3}\.\d{3}\.\d{3}"
    r"|(\d[ .-])?\(?\d{2,5}\)?[ .-]\d{3,4}[ .-]\d{4})$"
)
_VERSION = r"^\d+\.(\d\d?\.\d+|\d+\.\d\d?)\b"  # which no grouping of thousands gives
_SEPARATORS = (";", "|", ",", " ")


def guess(text: pa.Array, date_order: DateOrder | None) -> list[Format]:
    """`text` has no nulls."""
    values = text if plain_numbers(text) is not None else cells.without(text, NO_VALUE).drop_null()
    if not len(values):
        return [CATEGORY]
    sample = _sample(values)
    if _share(sample, _CODE) and _share(sample, r"^\d+$") > 0.5:
        return [CATEGORY]
    if max(_share(sample, _ADDRESS), _share(sample, _PHONE)) > 0.8:
        return [CATEGORY]
    if plain_numbers(values) is not None:
        return number_formats(values)
    if _is_boolean(values):
        return [Format(kind="boolean")]
    if dates := _date_formats(values, date_order):
        return dates
    if _share(sample, _VERSION) > 0.1:
        return [CATEGORY]
    numbers = number_formats(values)
    # Some lists of whole numbers, such as 1,23,456 and 4,9, are also numbers in some notation.
    listed = numbers and _share(sample, r"^\d+(,\d+)*$") == 1
    if listed and scalars(sample, numbers[0])[1].sum() > min(3, len(sample) / 10):
        return [_list_format(sample) or Format(kind="tags")]
    return numbers or [_list_format(sample) or _word_format(sample)]


def guess_within(kind: Kind, text: pa.Array, date_order: DateOrder | None) -> list[Format]:
    """For a column whose kind the caller states."""
    if kind == "date":
        return _date_formats(text, date_order) or [Format(kind=kind, date_order=date_order)]
    if kind not in ("vector", "tags"):
        return [Format(kind=kind)]
    sample = unwrapped(_sample(text))
    mark = next((m for m in _SEPARATORS if pc.match_substring(sample, m).true_count), ",")
    comma = kind == "vector" and mark != "," and _share(sample, r"\d,\d")
    return [Format(kind=kind, separator=mark, decimal="comma" if comma else "point")]


def number_formats(values: pa.Array) -> list[Format]:
    if plain_numbers(values) is not None:
        points = values.filter(pc.match_substring(values, "."))
        grouped = len(points) and _share(points[:SAMPLE], _GROUPED) == 1 == _share(points, _GROUPED)
        return [NUMBER, _COMMA] if grouped else [NUMBER]
    unit = common_unit(_sample(values))
    return _best(values, [form.model_copy(update={"unit": unit}) for form in (NUMBER, _COMMA)])


def _date_formats(values: pa.Array, stated: DateOrder | None) -> list[Format]:
    sample = _sample(values)
    if _share(sample, r"\d.*[-/. ].*\d") <= 0.5:
        return []
    orders: list[DateOrder | None] = [None, "dmy"]
    if stated == "mdy" or _share(sample, r"^\d+\.") < 0.5:  # points go with the day first
        orders.append("mdy")
    if stated == "ymd" or _share(sample, r"^\d\d-\d\d-\d\d\b") > 0.5:
        orders.append("ymd")
    return _best(values, [Format(kind="date", date_order=order) for order in orders])


def _best(values: pa.Array, forms: list[Format]) -> list[Format]:
    """Those that read the most cells, and over half. Of any that read alike, the first."""
    for part in (_sample(values), values):
        read = [scalars(part, form)[0] for form in forms]
        counts = [np.isfinite(numbers).sum() for numbers in read]
        best = [place for place, count in enumerate(counts) if count == max(counts) > len(part) / 2]
        # A sample of ISO dates says enough: any others are found when all are parsed.
        if len(best) < 2 or (forms[0].kind == "date" and counts[0] == len(part)):
            return [forms[place] for place in best[:1]]
        if len(part) == len(values):
            break
    return [
        forms[place]
        for place in best
        if not any(np.array_equal(read[place], read[p], equal_nan=True) for p in best if p < place)
    ]


def _is_boolean(values: pa.Array) -> bool:
    if cells.among(cells.normalised(values[:SAMPLE]), TRUE + FALSE).false_count:
        return False
    words = set(pc.utf8_lower(cells.normalised(values.unique())).to_pylist())
    letters = {word for word in words if word.isalpha() and len(word) == 1}
    return words <= {*TRUE, *FALSE} and (letters <= {"y", "n"} or letters <= {"t", "f"})


def _list_format(sample: pa.Array) -> Format | None:
    sample = unwrapped(sample)
    bracketed = _share(sample, BRACKETED) > 0.9
    for separator in _SEPARATORS:
        lists = split_items(sample, separator)
        lengths = pc.list_value_length(lists).to_numpy()
        if (lengths > 1).mean() < (0.001 if bracketed else 0.05):
            continue
        items = cells.as_text(pc.utf8_trim(cells.as_text(lists.flatten()[: 20 * SAMPLE]), "'\""))
        # A vector that NumPy printed with ... is still one, so that the gap gets reported.
        items = cells.without(items, (*NO_VALUE, "...")).drop_null()
        for form in (NUMBER, _COMMA) if separator != "," else (NUMBER,):
            if len(items) and scalars(items, form)[1].mean() < 0.01:
                even = np.bincount(lengths).max() >= 0.8 * len(lengths) and np.median(lengths) > 1
                if even or _share(items, r"^\d+$") < 1:
                    return Format(kind="vector", separator=separator, decimal=form.decimal)
                if separator != " " or bracketed:
                    return Format(kind="tags", separator=separator)
        # Commas also stand in names and sentences, so there the items must recur more often.
        most = 0.7 * len(items) if separator == "," else len(items) - 1
        short = len(items) and _words(items) <= 2.5 and distinct(items) <= most
        # A few cells that recur whole, such as "Paris, France", are categories.
        mixed = distinct(items) <= distinct(sample) + 2 or 2 * distinct(sample) > len(sample)
        if bracketed or (separator != " " and short and mixed):
            return Format(kind="tags", separator=separator)
    if bracketed and _share(sample, r"^\[\s*-?\d+\.\d*(e[-+]\d+)?\s*\]$") > 0.9:
        return Format(kind="vector")
    return Format(kind="tags") if bracketed else None


def _word_format(sample: pa.Array) -> Format:
    varied = distinct(sample) > min(30, len(sample) / 2)
    return TEXT if varied and _words(sample) > 2.5 else CATEGORY


def _words(text: pa.Array) -> float:
    """The mean number in a cell, at two characters each in scripts without spaces."""
    spaced, unspaced = (
        pc.mean(pc.count_substring_regex(text, pattern)).as_py() for pattern in (r"\S+", UNSPACED)
    )
    return spaced + unspaced / 2


def _sample(values: pa.Array) -> pa.Array:
    if len(values) <= SAMPLE:
        return values
    return values.take(np.sort(np.random.default_rng(0).choice(len(values), SAMPLE, replace=False)))


def _share(text: pa.Array, pattern: str) -> float:
    return pc.match_substring_regex(text, pattern).true_count / max(len(text), 1)
