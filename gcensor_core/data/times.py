"""The times of nodes or edges, as numbers."""

from typing import Any

import numpy as np

from gcensor_core.base.errors import InputError

EPOCH_SECONDS = 1e8, 1e10  # from 1973 to 2286
FAR_APART = 5  # times the longer span, between two spans that cannot be on one clock
TWO_CLOCKS = (
    "The times of the nodes and of the edges are too far apart to be on one clock, as dates and "
    "day numbers are, so a time split cannot tell which edges are late. Write them alike, or read "
    "the data with time_column set to none, so that a node's time is that of its first edge."
)


def epoch_unit(time: np.ndarray) -> float | None:
    """The ticks in a second, if times look like epoch seconds, milliseconds and so on."""
    middle, (low, high) = np.nanmedian(time), EPOCH_SECONDS
    return next((unit for unit in (1, 1e3, 1e6, 1e9) if low <= middle / unit < high), None)


def on_one_clock(a: np.ndarray, b: np.ndarray) -> bool:
    """False for times that are too far apart to be compared, such as dates and day numbers."""
    a, b = a[~np.isnan(a)], b[~np.isnan(b)]
    if not (len(a) and len(b)):
        return True
    if (unit := epoch_unit(a)) is not None and unit == epoch_unit(b):
        return True
    gap = max(a.min() - b.max(), b.min() - a.max())
    if gap > 0 and unit != epoch_unit(b):
        return False
    return bool(gap <= FAR_APART * max(np.ptp(a), np.ptp(b), 10))


def checked_times(field: str, values: Any, count: int, of: str) -> np.ndarray | None:
    """Dates become epoch seconds."""
    if values is None:
        return None
    time = np.asarray(values)
    if time.dtype.kind == "M":
        time = (time - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if time.shape != (count,) or time.dtype.kind not in "iuf" or np.isinf(time).any():
        raise InputError(field, f"Give a finite number, a date or NaN for each of {count} {of}.")
    # NaN has many bit patterns, which would each get their own fingerprint.
    return np.where(np.isnan(time), np.nan, time.astype(np.float64))
