"""Whether two samples differ: the population stability index (PSI) of their bins."""

import numpy as np
from scipy.special import chdtri

MODERATE, LARGE = 0.1, 0.25  # the usual limits
FALSE_ALARMS = 0.01  # the chance that any column of an unchanged population scores above 0


def stability(
    then: np.ndarray, now: np.ndarray, sizes: tuple[int, int], columns: int
) -> tuple[float, float]:
    """The PSI of two rows of counts, and the part of it that is beyond chance.

    `sizes` are the rows behind the counts, and `columns` the number of such tests that are made.
    For samples of one population, PSI / (1/n + 1/m) is about chi-squared with bins - 1 degrees.
    A bin that is empty by chance inflates it, so Pearson's statistic must pass that limit too.
    """
    used = then + now > 0
    if used.sum() < 2 or not (then.any() and now.any()):
        return 0.0, 0.0
    then, now = then[used], now[used]
    pooled = (then + now) / (then + now).sum()  # one more row of this mix leaves no bin empty
    a, b = ((counts + pooled) / (counts.sum() + 1) for counts in (then, now))
    psi = float(((a - b) * np.log(a / b)).sum())
    chance = chdtri(len(a) - 1, FALSE_ALARMS / columns) * (1 / sizes[0] + 1 / sizes[1])
    pearson = ((a - b) ** 2 / pooled).sum()
    return psi, psi - float(chance) if min(psi, pearson) > chance else 0.0
