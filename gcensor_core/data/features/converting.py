"""A column of one kind as the kind that a model reads, where its values allow that."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features.cells import TEXT, as_text, distinct, is_list, per_value
from gcensor_core.data.features.encoding import tokens_by_row
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Encoding, Format, fold

FEW = 10  # different numbers or dates, which may by chance be all that a column of texts holds


def converted(values: pa.Array, form: Format, encoding: Encoding) -> pa.Array | None:
    """`values` were read as `form`. None if the column has really become another kind."""
    kind, wanted = form.kind, encoding.format.kind
    worded = kind in ("category", "text")
    if (kind, wanted) == ("boolean", "number"):
        return values.cast(pa.float64())
    if wanted == "category" and not worded:
        return _as_categories(values, form, encoding)
    if wanted == "text":
        text = _text(values)
        return text if worded or kind == "tags" or distinct(text) <= FEW else None
    if is_list(values.type) and wanted not in ("vector", "tags"):
        return None
    # A number is now written with a point, whatever mark the model's files had.
    written = encoding.format if worded else Format(kind=wanted)
    typed, bad = parse(values if is_list(values.type) else as_text(values), written)
    if bad.any():
        return None
    if wanted in ("category", "tags") and kind != "category":
        known = pa.array(map(fold, encoding.tokens), TEXT)
        return typed if pc.is_in(tokens_by_row(typed, written)[1], known).true_count else None
    return typed


def _as_categories(values: pa.Array, form: Format, encoding: Encoding) -> pa.Array | None:
    """Reading lost the spelling, as of `yes` or `1.10`, so the categories are read alike.

    It is a real change if none of them can be read so, or if most values are unknown fractions.
    """
    read, bad = parse(pa.array(encoding.tokens, TEXT), form)
    spellings: dict[str | None, list[str | None]] = defaultdict(list)
    for token, value, unread in zip(encoding.tokens, _text(read).to_pylist(), bad, strict=True):
        if not unread:
            spellings[value].append(token)
    if encoding.marks_missing or None not in spellings:
        spellings[None].append(None)  # else a blank was a word such as `none`
    text = _text(values)
    found = text.unique().to_pylist()
    if len(spellings) == 1 or any(len(spellings.get(value, ())) > 1 for value in found):
        return None
    new = text.filter(pc.invert(pc.is_in(text, pa.array(list(spellings), TEXT))))
    odd = len(new) if is_list(values.type) else pc.match_substring(new, ".").true_count
    if odd > (len(text) - text.null_count) / 2:
        return None
    spelt = per_value(text, lambda value: spellings.get(value, [value])[0] or value)
    return spelt.fill_null(pa.scalar(spellings[None][0], TEXT))


def _text(values: pa.Array) -> pa.Array:
    if is_list(values.type):
        return pc.binary_join(values.cast(pa.list_(TEXT)), ", ")
    return as_text(values)
