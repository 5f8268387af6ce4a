"""Dates as people write them. One without a time zone is in UTC."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features.cells import NO_TEXT, flags, floats, normalised
from gcensor_core.data.features.schema import DateOrder

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:letters]: number for number, name in enumerate(_NAMES.split(), 1) for letters in (3, 4, 9)
}
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<mark>[-/ ]|\. ?)"
    r"(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:(?:[-/ ]|[.,] ?)(?P<c>\d{4}|\d\d?))?"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)


def parse_dates(text: pa.Array, order: DateOrder | None) -> np.ndarray:
    """Epoch seconds, or NaN. `order` counts only where a cell leaves it open."""
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            text[:16].cast(iso)
            return floats(text.cast(iso))
    coded = text.dictionary_encode()
    return floats(pa.array(_seconds(coded.dictionary, order)).take(coded.indices))


def _seconds(text: pa.Array, order: DateOrder | None) -> np.ndarray:
    text = pc.replace_substring_regex(text, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    found = pc.extract_regex(pc.utf8_lower(normalised(text)), _DATE)
    parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}
    hour, minute, second, zone_hour, zone_minute = (
        np.nan_to_num(_number(parts[name]))
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    am, pm = (flags(pc.equal(parts["half"], half)) for half in ("am", "pm"))
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    zone = np.where(flags(pc.equal(parts["sign"], "-")), -60, 60) * (60 * zone_hour + zone_minute)
    clock = np.where((hour < 24) & (minute < 60), 3600 * hour + 60 * minute + second, np.nan)
    return 86400 * _days(parts, order) + clock - zone


def _days(parts: dict[str, pa.Array], order: DateOrder | None) -> np.ndarray:
    a, b, c = (_number(parts[name]) for name in "abc")
    size_a, size_b, size_c = (floats(pc.binary_length(parts[name])) for name in "abc")
    named_a, named_b = (flags(pc.ascii_is_alpha(parts[name])) for name in "ab")
    dotted = flags(pc.starts_with(parts["mark"], "."))
    spaced = flags(pc.equal(parts["mark"], " "))
    long_first = (size_a == 4) & ~named_a
    # 2024-03 is a month, but 2024.03 is a number and 1.2.10 a version.
    c = np.where(long_first & (size_c == 0) & (size_b > 1) & ~dotted, 1, c)
    padded = (size_a == 2) & (size_b == 2)
    year_last = (size_c == 4) | (size_c == 2) & (named_a | named_b | padded | ~dotted)
    numeric = ~(named_a | named_b)
    ymd = long_first | numeric & padded & (size_c == 2) & (order == "ymd")
    mdy = named_a | numeric & (order == "mdy")
    dmy = named_b | numeric & (order == "dmy")
    valid = (ymd & (size_c < 4) | year_last & (mdy | dmy)) & ~(spaced & numeric)
    year, month = np.where(ymd, a, c), np.where(mdy & ~ymd, a, b)
    day = np.where(ymd, c, np.where(mdy, b, a))
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))
    valid &= (month >= 1) & (month <= 12) & (day >= 1) & (year >= 1000) & ~(named_a & named_b)
    months = np.where(valid, 12 * (year - 1970) + month - 1, 0).astype(np.int64)
    first, following = (
        (months + step).astype("M8[M]").astype("M8[D]").astype(np.int64) for step in (0, 1)
    )
    return np.where(valid & (day <= following - first), first + day - 1, np.nan)


def _number(part: pa.Array) -> np.ndarray:
    digits = floats(pc.if_else(pc.match_substring_regex(part, r"^\d"), part, NO_TEXT))
    month = pa.array(list(_MONTHS.values())).take(pc.index_in(part, pa.array(list(_MONTHS))))
    return np.where(np.isnan(digits), floats(month), digits)
