"""Figures and outcomes in words, alike in every format and in the terminal."""

from gcensor_service.base.schemas import CellResult, Published, Standing
from gcensor_service.comparison.scales import figure, in_percent

NOTHING = "n/a"
FAILURES = {"out_of_memory": "OOM", "out_of_time": "TLE"}


def heading(metric: str) -> str:
    return metric + " (%)" * in_percent(metric)


def outcome(cell: CellResult) -> str:
    cause = FAILURES.get(cell.failure or "", "failed")
    return {"failed": cause, "partial": f"partial, {cause}"}.get(cell.state, cell.state)


def score(standing: Standing, cell: CellResult, metric: str) -> str:
    if cell.state == "failed":
        return outcome(cell)
    if (found := standing.score) is None:
        return NOTHING
    text = _spread(found.mean, found.std if len(found.values) > 1 else None, metric)
    return f"{text} ({outcome(cell)})" if cell.state == "partial" else text


def rank(standing: Standing) -> str:
    return f"{standing.rank}{' (tie)' * standing.tied}" if standing.rank else NOTHING


def difference(standing: Standing, metric: str) -> str:
    if (gap := standing.difference) is None:
        return "baseline" if standing.is_baseline else NOTHING
    ends = " to ".join(figure(end, metric, "+") for end in gap.interval or ())
    return f"{figure(gap.mean, metric, '+')} ({ends or 'one seed'}){', tie' * gap.tie}"


def published(found: Published, metric: str) -> str:
    if found.mean is None:
        return FAILURES[str(found.failure)]
    return _spread(found.mean, found.std, metric)


def caveat(found: Published) -> str:
    unlike = f" Not like for like: {'; '.join(found.differences)}." if found.differences else ""
    return f"{found.source}. {found.caveat}{unlike}"


def _spread(mean: float, std: float | None, metric: str) -> str:
    return figure(mean, metric) + ("" if std is None else f" ± {figure(std, metric)}")
