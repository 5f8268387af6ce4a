"""The two summary rows of the G-CENSOR paper's Table 3, for a group on a cluster split.

Both are relative changes. As points, its Δ of -46.81% on Cora_Full would need a validation accuracy
of 80%, where Table 2 has 57%. Its ↑ follows from its own cells only if the base GNN counts as a
rival, although the caption names the contrastive methods alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from gcensor_service.base.schemas import Shift
from gcensor_service.comparison.entries import Entry
from gcensor_service.comparison.published import published

BASE, OURS = "supervised", ("gcensor_paper", "gcensor")


def shift(group: Sequence[Entry]) -> Shift:
    whole = [entry for entry in group if entry.result.state == "succeeded"]
    changes = [
        _test(entry) / val - 1
        for entry in whole
        if entry.method == BASE and (val := entry.result.val["accuracy"].mean)
    ]
    gains = defaultdict(list)
    for entry in (entry for entry in whole if entry.method in OURS):
        rivals = [_test(e) for e in whole if e.method not in OURS and e.setup == entry.setup]
        if any(rivals):
            gains[entry.label].append(_test(entry) / max(rivals) - 1)
    return Shift(
        cells=[entry.index for entry in group],
        change=fmean(changes) if changes else None,
        gains={label: fmean(values) for label, values in gains.items()},
        published_change=_published(group, "change"),
        published_gain=_published(group, "gain"),
    )


def _test(entry: Entry) -> float:
    return entry.result.test["accuracy"].mean


def _published(group: Sequence[Entry], row: str) -> float | None:
    return next((found.mean for entry in group for found in published(entry, row)), None)
