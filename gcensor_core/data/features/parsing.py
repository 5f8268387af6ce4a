"""Cells to typed values. Files and new nodes both come through here, so that they agree."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import TEXT, as_text, flags, floats, is_text
from gcensor_core.data.features.dates import parse_dates
from gcensor_core.data.features.numbers import parse_numbers, plain_numbers
from gcensor_core.data.features.schema import Format, fold

TRUE = ("true", "yes", "t", "y", "1", "1.0", "wahr", "ja", "vrai", "oui", "verdadero", "sí")
FALSE = ("false", "no", "f", "n", "0", "0.0", "falsch", "nein", "faux", "non", "falso")
NO_VALUE = (*cells.NULLS, *cells.WORDS_FOR_NONE, *cells.INFINITIES)
BRACKETED = r"(?s)^(?:\[.*\]|\{.*\}|c?\(.*\))$"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_WRAPPERS = (
    r"(?s)^(?:\w+\.)?(?i:tensor|array|list|densevector)\((\[.*\])[^\]]*\)$",
    r"(?:np\.\w+|tensor)\(([^(),]*)[^()]*\)",
    r"^\[\s*(\[[^\[\]]*\])\s*\]$",
)
_LISTS_AT_ONCE = 10_000
_WHOLE = re.compile(r"(-?\d+)\.0+")


def parse(values: pa.Array, form: Format) -> tuple[pa.Array, np.ndarray]:
    """The typed column, and which cells hold something that is not of its kind."""
    if form.kind in ("vector", "tags"):
        # In steps, as each item takes many times its final room on the way.
        starts = range(0, max(len(values), 1), _LISTS_AT_ONCE)
        parts = [_lists(values[start : start + _LISTS_AT_ONCE], form) for start in starts]
        return pa.concat_arrays([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
    if form.kind in ("category", "text"):
        text = cells.without(as_text(values), (*cells.NULLS, *form.blanks))
        text = (
            cells.per_value(text, _category) if form.kind == "category" else cells.normalised(text)
        )
        return text, np.zeros(len(values), bool)
    numbers, bad = scalars(values, form)
    missing = ~np.isfinite(numbers)
    numbers = np.where(missing, 0, numbers)
    if form.kind == "date":
        return pa.array(np.round(numbers * 1e6).astype("M8[us]"), mask=missing), bad
    if form.kind == "boolean":
        return pa.array(numbers != 0, mask=missing), bad
    small = (np.abs(numbers) < 128).all() and (numbers == np.trunc(numbers)).all()
    return pa.array(numbers.astype(np.int8) if small else numbers, mask=missing), bad


def scalars(values: pa.Array, form: Format) -> tuple[np.ndarray, np.ndarray]:
    """Numbers, booleans or dates as floats, and which cells are neither that nor blank."""
    if not is_text(values.type):
        return floats(values), np.zeros(len(values), bool)
    text = cells.without(as_text(values), form.blanks)
    if form.kind == "number" and form.decimal == "point":
        plain = plain_numbers(text)
        if plain is not None:
            return plain, np.zeros(len(values), bool)
    text = cells.without(text, NO_VALUE)
    if form.kind == "date":
        numbers = parse_dates(text, form.date_order)
    elif form.kind == "boolean":
        text = cells.normalised(text)
        true, false = (flags(cells.among(text, words)) for words in (TRUE, FALSE))
        numbers = np.where(true | false, true, np.nan)
    else:
        numbers = parse_numbers(text, form.decimal, form.unit)
    return numbers, np.isnan(numbers) & flags(text.is_valid())


def unwrapped(text: pa.Array) -> pa.Array:
    """tensor([[1., 2.]], grad_fn=...) and [np.float32(1.0), ...] as plain lists."""
    if pc.match_substring_regex(text, r"\w\(|^\[\s*\[").true_count:
        for pattern in _WRAPPERS:
            text = pc.replace_substring_regex(text, pattern, r"\1")
    return text


def split_items(text: pa.Array, separator: str) -> pa.Array:
    """[1, 2] and {a,b} and a|b as lists of texts, which may still have quotes or be blank."""
    text = unwrapped(text)
    bracketed = pc.match_substring_regex(text, BRACKETED)
    if bracketed.true_count:
        inner = pc.utf8_slice_codeunits(pc.utf8_ltrim(text, "c"), 1, -1)
        text = pc.if_else(bracketed, pc.utf8_trim_whitespace(inner), text)
    return pc.utf8_split_whitespace(text) if separator == " " else pc.split_pattern(text, separator)


def _category(text: str) -> str:
    whole = _WHOLE.fullmatch(text)  # JSON cannot tell 7.0 from 7
    return whole[1] if whole else fold(text)


def _lists(values: pa.Array, form: Format) -> tuple[pa.Array, np.ndarray]:
    if not cells.is_list(values.type):
        blanks = NO_VALUE if form.kind == "vector" else cells.NULLS
        values = split_items(cells.without(as_text(values), blanks + form.blanks), form.separator)
    items, rows = values.flatten(), pc.list_parent_indices(values).to_numpy()
    bad = np.zeros(len(values), bool)
    if form.kind == "tags" or is_text(items.type):
        items = as_text(pc.utf8_trim(as_text(items), "'\""))
    if form.kind == "tags":
        rows, items = rows[flags(items.is_valid())], cells.per_value(items.drop_null(), _category)
    else:
        numbers, wrong = scalars(items, Format(kind="number", decimal=form.decimal))
        bad[rows[wrong]] = True
        numbers = np.where(np.abs(numbers) <= np.finfo(np.float32).max, numbers, np.nan)
        items = pa.array(numbers.astype(np.float32), from_pandas=True)
    lengths = np.bincount(rows, minlength=len(values))
    # An empty list is a missing value, as is one of blanks only.
    filled = np.bincount(rows[flags(items.is_valid())], minlength=len(values)) > 0
    offsets = pa.array(np.concatenate([[0], np.cumsum(lengths * filled)]), pa.int32())
    kept = items.filter(filled[rows]).cast(TEXT if form.kind == "tags" else pa.float32())
    return pa.ListArray.from_arrays(offsets, kept, mask=pa.array(~filled)), bad


def words(text: pa.Array) -> pa.Array:
    """Each cell's words in lower case. In scripts without spaces, each character is one."""
    text = pc.utf8_lower(text)
    if pc.string_is_ascii(text).false_count:
        text = pc.replace_substring_regex(text, f"({UNSPACED})", r" \1 ")
    return pc.ascii_split_whitespace(pc.replace_substring_regex(text, r"[^\pL\pM\pN ]+", " "))
