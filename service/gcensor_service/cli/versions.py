"""Model versions, their cuts and their comparisons as terminal tables."""

from collections.abc import Sequence

from gcensor_service.base.schemas import (
    Model,
    ModelVersion,
    ServedComparison,
    ServedTopNodes,
    ServedTradeOff,
)
from gcensor_service.cli.display import (
    BASELINES,
    as_text,
    listed,
    say,
    show_drift,
    table,
    titles,
    warn,
)

IN_OWN_COLUMNS = ("dataset", "method.name")
MOST_THRESHOLDS, MOST_COLUMNS = 20, 10


def show_models(models: Sequence[Model]) -> None:
    """Each version by its job's metric. Warnings are shown for those that are served."""
    versions = [version for model in models for version in model.versions]
    served = {model.serving for model in models}
    numbers: dict[str, int] = {}  # of the test sets
    rows = []
    for version in versions:
        number = numbers.setdefault(version.test_set or version.model, len(numbers) + 1)
        size = "" if version.test_nodes is None else f" ({version.test_nodes:,} nodes)"
        parts = [version.test, *(version.baselines.get(name, {}) for name in BASELINES)]
        figures = [f"{p[version.metric]:.3f}" if version.metric in p else "-" for p in parts]
        name = version.model + " (served)" * (version.model in served)
        about = [name, ", ".join(version.aliases), version.dataset, version.method]
        rows.append([*about, version.metric, f"#{number}{size}", *figures])
    header = ["model", "aliases", "dataset", "method", "metric", "test set", "test"]
    table([*header, *titles(BASELINES)], rows)
    for version in versions:
        differs = {k: v for k, v in version.differs.items() if k not in IN_OWN_COLUMNS}
        if differs or version.parent:
            origin = f" (from {version.parent})" if version.parent else ""
            say(f"{version.model}{origin}" + f": {listed(differs)}" * bool(differs))
    if any(len({v.test_set or v.model for v in model.versions}) > 1 for model in models):
        say(
            "Scores from different test sets cannot be compared. `gcensor compare CHAMPION "
            "CHALLENGER` judges two versions on the same nodes."
        )
    for version in versions:
        warn(version.warnings if version.model in served else (), version.model)


def show_version(version: ModelVersion) -> None:
    """What the table of versions leaves out."""
    if version.decision:
        say(f"{version.model}: {version.decision.summary}")
    if version.drift:
        show_drift(version.drift)
    if leading := sorted(version.importance, key=lambda entry: -entry.importance)[:MOST_COLUMNS]:
        rows = [[entry.column, entry.of, f"{entry.importance:.2f}"] for entry in leading]
        table([f"what {version.model} depends on", "of", "mean size in log-odds"], rows)


def show_trade_off(found: ServedTradeOff) -> None:
    say(
        f"{found.positives:,} of the {found.nodes:,} validation nodes of {found.model} are "
        f"{found.label!r}."
    )
    # A lower threshold that finds no more of the class is never the one to choose.
    points = list({point.recall: point for point in reversed(found.points)}.values())[::-1]
    if (last := len(points) - 1) >= MOST_THRESHOLDS:
        points = [points[i * last // (MOST_THRESHOLDS - 1)] for i in range(MOST_THRESHOLDS)]
    rows = [
        [f"{p.threshold:.4g}", *(f"{rate:.1%}" for rate in (p.precision, p.recall, p.share_of_all))]
        for p in points
    ]
    if rows:
        table(["probability", "precision", "recall", "share of all nodes"], rows)
    if found.threshold is not None:
        say(f"Its cut is at {found.threshold:.4g}.")


def show_top(found: ServedTopNodes) -> None:
    say(
        f"{found.model} predicts {found.label!r} for {found.predicted:,} of the "
        f"{found.unlabelled:,} nodes without a label."
    )
    rows = [[n.id, f"{n.probability:.1%}", n.predicted, f"{n.degree:,}"] for n in found.nodes]
    if rows:
        table(["node", f"probability of {found.label}", "prediction", "degree"], rows)


def show_comparison(found: ServedComparison) -> None:
    """The metrics of single classes are shown only for the class that the verdict is about."""
    sides = [found.champion, found.challenger]
    say(f"Champion {sides[0]} and challenger {sides[1]}, on {found.dataset}:", found.verdict)
    rows = [
        [
            m.metric,
            f"{m.champion:.3f}",
            f"{m.challenger:.3f}",
            f"{m.difference:+.3f} ({m.low:+.3f} to {m.high:+.3f})",
            getattr(found, m.better) if m.better else "-",
        ]
        for m in found.metrics
        if m.metric.partition("/")[2] in ("", found.metric.partition("/")[2])
    ]
    if rows:
        table(["metric", *sides, "difference (95% interval)", "better"], rows)
    if rows := [[s.setting, as_text(s.champion), as_text(s.challenger)] for s in found.settings]:
        table(["setting", *sides], rows)
    warn(found.warnings)
