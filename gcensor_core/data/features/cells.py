"""Small operations on Arrow columns."""

import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.profile import Kind

TEXT = pa.string()
NO_TEXT = pa.scalar(None, TEXT)
SPACES = " \t\r\n\0\u00a0\u2007\u202f\u3000\u200b\ufeff"
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
# What programs write for no value. People's words for it may also be categories.
NULLS = ("nan", "null", "<na>", "nat", "\\n", "n/a", "?", *SPREADSHEET_ERRORS)
WORDS_FOR_NONE = ("na", "n.a.", "none", "nil", "unknown", "missing", "-", "--", "\u2014", ".")
INFINITIES = ("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞")


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def kind_of(kind: pa.DataType) -> Kind:
    if is_list(kind):
        return "vector" if kind_of(kind.value_type) in ("number", "boolean") else "tags"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    return "number" if is_number(kind) else "boolean" if pa.types.is_boolean(kind) else "category"


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def width_of(column: pa.Array | pa.ChunkedArray) -> int:
    if not is_list(column.type):
        return 1
    return int(whole(column).value_lengths().fill_null(0).to_numpy().max(initial=0))


def flags(mask: pa.Array) -> np.ndarray:
    """A null is false."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def floats(values: pa.Array) -> np.ndarray:
    """Numbers, booleans or dates (as epoch seconds), with NaN for a null."""
    if kind_of(values.type) == "date":
        moments = values.cast(pa.timestamp("us"), safe=False)
        return floats(moments.cast(pa.int64())) / 1e6
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def as_text(values: pa.Array) -> pa.Array:
    """Any scalars as trimmed text, with null for a blank."""
    if pa.types.is_floating(values.type):
        numbers = floats(values)
        counts = (np.abs(numbers) < 2**53) & (numbers == np.trunc(numbers))
        plain = pa.array(np.where(counts, numbers, 0).astype(np.int64)).cast(TEXT)
        others = pc.if_else(np.isnan(numbers), NO_TEXT, values.cast(TEXT))
        return pc.if_else(counts, plain, others)
    text = pc.utf8_trim(values.cast(TEXT), SPACES)
    blank = pc.invert(pc.binary_length(text).cast(pa.bool_()))
    return pc.if_else(blank, NO_TEXT, text) if blank.true_count else text


def among(text: pa.Array, words: Iterable[str]) -> pa.Array:
    """In any letter case."""
    return pc.is_in(pc.utf8_lower(text), pc.utf8_lower(pa.array(list(words), TEXT)))


def without(text: pa.Array, words: tuple[str, ...]) -> pa.Array:
    return pc.if_else(among(text, words), NO_TEXT, text) if words else text


def per_value(text: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Calls `change` once for each distinct text."""
    coded = text.dictionary_encode()
    return pa.array(map(change, coded.dictionary.to_pylist()), TEXT).take(coded.indices)


def normalised(text: pa.Array) -> pa.Array:
    """Full-width digits, no-break spaces and separate accents in their plain forms."""
    if not pc.string_is_ascii(text).false_count:
        return text
    return per_value(text, lambda cell: unicodedata.normalize("NFKC", cell))


def distinct(values: pa.Array) -> int:
    return pc.count_distinct(values).as_py()


def quoted(value: object, most: int = 40) -> str:
    """For a message."""
    text = str(value)
    return repr(text if len(text) <= most else text[: most - 3] + "...")


def composed(text: str) -> str:
    """With each accent as part of its letter; macOS may store them apart."""
    return unicodedata.normalize("NFC", text)
