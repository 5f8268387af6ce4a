"""Bringing numbers to one scale, whatever their tails."""

from typing import Self

import numpy as np

from gcensor_core.base.config import Config

LIMIT = 8.0
_NORMAL_90 = 1.645  # nine in ten normal values lie within this many deviations


class Scaling(Config):
    """For each of some columns, a centre, which also stands in for a missing value, and a scale."""

    centres: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    """0 for a column of zeros and ones, which stays as it is."""

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """From [rows, columns], with NaN for missing values."""
        pairs = [_fit(column[~np.isnan(column)].astype(np.float64)) for column in values.T]
        return cls(centres=tuple(c for c, _ in pairs), scales=tuple(s for _, s in pairs))

    def apply(self, values: np.ndarray) -> np.ndarray:
        scales = np.array(self.scales)
        with np.errstate(over="ignore"):
            scaled = (values - np.array(self.centres)) / np.where(scales, scales, 1)
        if scales.any():
            # Nearly linear within two deviations and logarithmic beyond, so outliers keep order.
            scaled = np.where(scales, 2 * np.arcsinh(scaled / 2), scaled)
        return np.where(np.isnan(scaled), 0, scaled.clip(-LIMIT, LIMIT)).astype(np.float32)


def _fit(values: np.ndarray) -> tuple[float, float]:
    if ((values == 0) | (values == 1)).all():
        return 0.0, 0.0
    values = values.clip(-1e300, 1e300)  # so that no difference overflows
    centre = float(np.median(values))  # 0 for a sparse column, which so stays sparse
    gaps = np.abs(values[values != centre] - centre)
    if not len(gaps):
        return centre, max(abs(centre), 1.0)
    return centre, float(np.quantile(gaps, 0.9, method="lower")) / _NORMAL_90
