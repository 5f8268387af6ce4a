"""The difference between two cells, run by run."""

import math
import statistics

from scipy.special import stdtrit

from gcensor_service.base.schemas import Difference
from gcensor_service.comparison.entries import Entry

LEVEL = 0.95
ROUNDING = 1e-12  # a smaller difference is floating point's


def difference(entry: Entry, baseline: Entry, metric: str) -> Difference | None:
    """Over the seeds that both finished on the same split, if there are any."""
    ours, theirs = entry.by_run(metric), baseline.by_run(metric)
    gaps = [value - theirs[run] for run, value in ours.items() if run in theirs]
    if not gaps:
        return None
    mean, interval = statistics.fmean(gaps), None
    if len(gaps) > 1:
        error = statistics.stdev(gaps) / math.sqrt(len(gaps))
        half = float(stdtrit(len(gaps) - 1, (1 + LEVEL) / 2)) * error
        interval = mean - half, mean + half
    low, high = interval or (mean, mean)
    tie = low <= ROUNDING and high >= -ROUNDING
    return Difference(
        baseline=baseline.index, pairs=len(gaps), mean=mean, interval=interval, tie=tie
    )
