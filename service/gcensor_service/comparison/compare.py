"""From a job's plan and results to each cell's standing."""

from collections import defaultdict

from gcensor_core.base.errors import InputError, suggest
from gcensor_service.base.schemas import ComparedResults, Comparison, Results, Standing
from gcensor_service.comparison.baseline import counterparts
from gcensor_service.comparison.entries import Outline, make_entries
from gcensor_service.comparison.paired import difference
from gcensor_service.comparison.published import published
from gcensor_service.comparison.ranking import rank
from gcensor_service.comparison.shift import shift


def compare(
    outline: Outline, results: Results, metric: str | None = None, baseline: str | None = None
) -> ComparedResults:
    """By the job's own metric, unless another is named."""
    metric = metric or results.metric
    measured = (name for cell in results.cells for name in (*cell.test, *cell.cost))
    known = dict.fromkeys([results.metric, "accuracy", *measured])
    if metric not in known:
        raise InputError("metric", f"No cell has {metric!r}. {suggest(metric, known)}")
    entries, groups = make_entries(outline, results.cells), defaultdict(list)
    for entry in entries:
        groups[entry.group].append(entry)
    ranks = {e: place for group in groups.values() for e, place in rank(group, metric).items()}
    against = counterparts(entries, baseline) if baseline else {}
    standings = []
    for entry in entries:
        other, (place, tied) = against.get(entry), ranks.get(entry, (None, False))
        standings.append(
            Standing(
                cell=entry.index,
                protocol=entry.group.protocol,
                split=entry.group.split,
                dataset=entry.group.dataset,
                encoder=entry.encoder,
                label=entry.label,
                score=entry.score(metric),
                rank=place,
                tied=tied,
                is_baseline=other is entry,
                difference=difference(entry, other, metric) if other and other != entry else None,
                published=published(entry, metric),
            )
        )
    shifts = [shift(g) for g in groups.values() if g[0].settings["split.kind"] == "cluster"]
    comparison = Comparison(metric=metric, baseline=baseline, standings=standings, shifts=shifts)
    return ComparedResults(metric=results.metric, cells=results.cells, comparison=comparison)
