"""Numbers as people write them: 1.234,5 and $1,200 and (3.5) and 15%."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features.cells import NO_TEXT, floats, normalised
from gcensor_core.data.features.schema import Decimal

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # before the fraction, between thousands
_MULTIPLES = ("k", "K", "M", "B", "bn")
_SIGNED = (
    r"^(?P<open>[-+(]?) ?(?P<before>[A-Z]{0,2}\p{Sc}|[A-Z]{3} )? ?(?P<sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<minus>[-)]?)"
    r" ?(?P<after>%|\p{Sc}|[\pL°][\pL/]{0,9}[23]?)?(?P<close>\)?)$"
)


def plain_numbers(text: pa.Array) -> np.ndarray | None:
    """The quick way, if every cell is a number as a program writes it."""
    with suppress(pa.ArrowInvalid):
        text[:16].cast(pa.float64())  # a cast that fails still reads every cell, and slowly
        return floats(text)
    return None


def parse_numbers(text: pa.Array, decimal: Decimal, unit: str = "") -> np.ndarray:
    """NaN for a cell that is no number under this decimal mark, or has another unit."""
    if decimal == "point" and (plain := plain_numbers(text)) is not None:
        return plain
    parts = _parts(text)
    mark, group = _MARKS[decimal]
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    pattern = rf"^(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"
    digits = parts["digits"]
    digits = pc.if_else(pc.match_substring_regex(digits, pattern), digits, NO_TEXT)
    for old, new in ((group, ""), ("'", ""), (" ", ""), (mark, ".")):
        digits = pc.replace_substring(digits, old, new)
    signs = pc.binary_join_element_wise(*(parts[p] for p in ("open", "sign", "minus", "close")), "")
    sign = pa.array([1.0, 1.0, -1.0, -1.0]).take(pc.index_in(signs, pa.array(["", "+", "-", "()"])))
    units = pc.index_in(parts["unit"], pa.array(["", unit]))
    divisor = pa.array([1.0, 100.0 if unit == "%" else 1.0]).take(units)
    return floats(digits) * floats(sign) / floats(divisor)


def common_unit(text: pa.Array) -> str:
    """The sign or word that stands beside most of the numbers that have one."""
    parts = _parts(text)
    units = parts["unit"].drop_null().to_pylist()
    names, counts = np.unique([unit for unit in units if unit] or [""], return_counts=True)
    unit = str(names[counts.argmax()])
    bare = parts["digits"].filter(pc.equal(parts["unit"], ""))
    if unit in _MULTIPLES and pc.match_substring_regex(bare, "[1-9]").true_count:
        return ""  # or 950 would be more than 1.2k
    # A few letters among bare numbers make codes, such as 12b, or multiples, such as 5k.
    return "" if unit.isalpha() and counts.max() < 0.5 * len(units) else unit


def _parts(text: pa.Array) -> dict[str, pa.Array]:
    text = normalised(text)
    for odd, plain in (("\u2212", "-"), ("\u2013", "-"), ("\u2019", "'")):
        text = pc.replace_substring(text, odd, plain)
    found = pc.extract_regex(text, _SIGNED)
    parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}
    unit = pc.binary_join_element_wise(parts["before"], parts["after"], "")
    return parts | {"unit": pc.utf8_trim_whitespace(unit)}
