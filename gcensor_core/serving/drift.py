"""How an applied model's graph differs from the one that its weights were trained on."""

from collections.abc import Sequence

import numpy as np

from gcensor_core.answers.drift import ColumnDrift, Drift, DriftBin, Level
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.features.matching import named
from gcensor_core.data.histograms import (
    BINS,
    OTHER,
    Histogram,
    Variable,
    shown,
    unknown_tokens,
    variables,
)
from gcensor_core.evaluation.stability import LARGE, MODERATE, stability
from gcensor_core.serving.loaded import LoadedModel

MOST_FEATURES = 50  # of matrices and vectors, that are listed
MOST_NAMED = 3
FEW_NODES = 200  # below which only a very large change can be told from chance


def measure_drift(model: LoadedModel) -> Drift | None:
    """None for a model on the graph that it was trained on."""
    bundle, graph = model.bundle, model.stored_graph
    if (origin := bundle.origin) is None:
        return None
    total, columns, features = len(origin.histograms) + 1, [], []
    found = variables(graph, bundle.transform, bundle.edge_transform)
    for then, variable in zip(origin.histograms, found, strict=True):
        now = then.count(variable)
        if variable.kind == "feature":  # there may be thousands, and few are described
            score = stability(np.array(then.counts), now, (then.rows, variable.rows), total)[::-1]
            features.append((score, then, now, variable))
            features = sorted(features, key=lambda f: f[0], reverse=True)[:MOST_FEATURES]
        else:
            columns.append(_column(then, now, variable, total))
    columns += [_column(*feature[1:], total) for feature in features]
    columns.append(_classes(model, origin.predictions, total))
    columns.sort(key=lambda column: (column.score, column.psi), reverse=True)
    return Drift(
        level=columns[0].level,
        verdict=_verdict(columns, min(origin.nodes, graph.num_nodes)),
        trained_on=origin.dataset,
        nodes_then=origin.nodes,
        nodes_now=graph.num_nodes,
        columns=columns,
        columns_total=total,
    )


def _column(then: Histogram, now: np.ndarray, variable: Variable, total: int) -> ColumnDrift:
    counts, labels, values = np.array(then.counts), then.labels(variable), variable.values
    scored, moved_on = (counts, now), False
    summary = _largest_move(labels, counts, now)
    if not isinstance(values, np.ndarray):
        summary += _new_tokens(variable) if now[-2] and not counts[-2] else ""
    elif then.span is not None and now[-2] and np.nanmedian(values) >= then.span[0]:
        first, second = (np.array([c[:-1].sum(), c[-1]]) for c in scored)
        scored, moved_on = (first, second), True
        was, latest = (shown(time, variable.clock) for time in (then.span[1], np.nanmax(values)))
        summary = (
            f"Time has moved on: the latest was {was} and is now {latest}, and "
            f"{now[-2] / now.sum():.1%} are later than any in the older data."
        )
    psi, score = stability(*scored, (then.rows, variable.rows), total)
    if moved_on and score:
        summary += f" {_largest_move(['', labels[-1]], *scored, place=1)}"
    return ColumnDrift(
        column=variable.name,
        of=variable.of,
        score=score,
        psi=psi,
        level=_level(score),
        moved_on=moved_on,
        bins=_bins(labels, counts, now),
        summary=summary,
    )


def _classes(model: LoadedModel, earlier: np.ndarray, total: int) -> ColumnDrift:
    """Both under this version's cut, so that a new cut is no drift."""
    labels = list(model.bundle.classes)
    then, now = (
        np.bincount(model.label_numbers(probabilities), minlength=len(labels))
        for probabilities in (earlier, model.typical_probabilities)
    )
    if len(labels) > 3 * BINS:
        kept = np.sort(np.argsort(-(then + now), kind="stable")[: 3 * BINS])
        labels = [*(labels[c] for c in kept), OTHER]
        then, now = (np.append(c[kept], c.sum() - c[kept].sum()) for c in (then, now))
    psi, score = stability(then, now, (then.sum(), now.sum()), total)
    return ColumnDrift(
        column="predicted class",
        of="predictions",
        score=score,
        psi=psi,
        level=_level(score),
        moved_on=False,
        bins=_bins(labels, then, now),
        summary=_largest_move(labels, then, now, int(then.argmin()) if len(labels) == 2 else None),
    )


def _level(score: float) -> Level:
    return "large" if score >= LARGE else "moderate" if score >= MODERATE else "none"


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / max(counts.sum(), 1)


def _bins(labels: Sequence[str], then: np.ndarray, now: np.ndarray) -> list[DriftBin]:
    rows = zip(labels, _shares(then).tolist(), _shares(now).tolist(), strict=True)
    return [DriftBin(label=label, then=a, now=b) for label, a, b in rows if a or b]


def _largest_move(
    labels: Sequence[str], then: np.ndarray, now: np.ndarray, place: int | None = None
) -> str:
    a, b = _shares(then), _shares(now)
    place = int((b - a).argmax()) if place is None else place
    if a[place] == b[place]:
        return "No share has changed."
    return f"The share of {quoted(labels[place], 60)} went from {a[place]:.1%} to {b[place]:.1%}."


def _new_tokens(variable: Variable) -> str:
    if variable.kind == "words":  # which may be anything that people wrote
        return ""
    found = unknown_tokens(variable).value_counts()
    order = np.argsort(-found.field("counts").to_numpy(), kind="stable")
    return f" New values: {named(found.field('values').take(order).to_pylist())}."


def _name(column: ColumnDrift) -> str:
    if column.of in ("nodes", "edges"):
        return f"the {column.of[:-1]} column {quoted(column.column)}"
    return "the degrees" if column.of == "degrees" else "the predicted classes"


def _verdict(columns: Sequence[ColumnDrift], nodes: int) -> str:
    changed = [column for column in columns if column.level != "none"]
    if not changed:
        verdict = "No drift was found: the data looks like that which the model was trained on."
        if any(column.moved_on for column in columns):
            verdict += " Its dates have only moved on."
        if nodes < FEW_NODES:
            verdict += f" With {nodes:,} nodes, only a very large change would show."
        return verdict
    names = ", ".join(map(_name, changed[:MOST_NAMED]))
    names += " and others" * (len(changed) > MOST_NAMED)
    if changed[0].level == "large":
        cure = "Check how that data is produced. If the change is real, train a new model."
        return f"The data has changed a lot, most of all in {names}. {cure}"
    return f"The data has changed somewhat, in {names}. Watch the metrics on newly labelled nodes."
