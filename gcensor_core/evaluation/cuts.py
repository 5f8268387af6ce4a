"""What a threshold on one class's probability does, and the threshold that meets a goal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gcensor_core.answers.decision import Rate, Rates


@dataclass(frozen=True)
class Curve:
    """One point for each distinct probability, from the highest to the lowest."""

    threshold: np.ndarray  # halfway to the next probability, so that rounding moves no node across
    flagged: np.ndarray
    hits: np.ndarray  # the flagged nodes that are of the class

    @classmethod
    def of(cls, probability: np.ndarray, truth: np.ndarray) -> Self:
        order = np.argsort(-probability)
        ranked = probability[order].astype(np.float32)
        last = np.flatnonzero(np.diff(ranked, append=-1))
        own = ranked[last]
        below = np.append(own[1:], own[-1:])
        halfway = (own + below) / 2
        return cls(np.where(halfway > below, halfway, own), last + 1, truth[order].cumsum()[last])

    @property
    def precision(self) -> np.ndarray:
        return self.hits / self.flagged

    @property
    def recall(self) -> np.ndarray:
        return self.hits / self.hits[-1]

    def best_of(self, allowed: np.ndarray) -> int:
        """The point that finds the most of the class, and of those, flags the fewest nodes."""
        return int(np.where(allowed, self.hits, -1).argmax())

    def thinned(self, most: int) -> np.ndarray:
        """Places of points. Half are among those that find a node, which matter if few do."""
        everywhere, finding = np.arange(len(self.hits)), np.diff(self.hits, prepend=0) > 0
        if len(everywhere) <= most:
            return everywhere
        return np.union1d(
            *(
                places[np.linspace(0, len(places) - 1, most // 2).round().astype(int)]
                for places in (everywhere, everywhere[finding])
            )
        )


def rates(flagged: np.ndarray, truth: np.ndarray) -> Rates | None:
    """None for no nodes."""
    if not len(truth):
        return None
    hits, said, there = (int(flags.sum()) for flags in (flagged & truth, flagged, truth))
    return Rates(
        precision=_rate(hits, said) if said else None,
        recall=_rate(hits, there) if there else None,
        share=_rate(said, len(truth)),
    )


def _rate(count: int, total: int) -> Rate:
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return Rate(value=count / total, low=low, high=high, count=count, total=total)
