"""The times of nodes or edges, as numbers."""

from typing import Any

import numpy as np

from gcensor_core.base.errors import InputError


def checked_times(field: str, values: Any, count: int, of: str) -> np.ndarray:
    """Dates become epoch seconds."""
    time = np.asarray(values)
    if time.dtype.kind == "M":
        time = (time - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if time.shape != (count,) or time.dtype.kind not in "iuf" or np.isinf(time).any():
        raise InputError(field, f"Give a finite number, a date or NaN for each of {count} {of}.")
    # NaN has many bit patterns, which would each get their own fingerprint.
    return np.where(np.isnan(time), np.nan, time.astype(np.float64))
