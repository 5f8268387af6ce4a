"""A quality report as a picture."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gcensor_core.answers.quality import EdgeAuc, Faithfulness, Quality, ScorerHealth
from gcensor_service.workers.plots.frame import framed

OURS, GRADIENT, CONTROL = "#0072B2", "#E69F00", "#777777"  # safe for colour-blind readers
LINES = {"probability": (OURS, "o-"), "gradient": (GRADIENT, "s--"), "random": (CONTROL, "^:")}


def quality_figure(quality: Quality, title: str) -> Figure | None:
    """One panel for each thing that could be measured, or None if nothing could."""
    scorer, curves, areas = quality.scorer, quality.faithfulness, quality.edge_auc
    count = bool(scorer) + 2 * bool(curves) + bool(areas)
    if not count:
        return None
    figure, row = framed(f"{title}: explanations of {quality.part} nodes", count, (3.2, 2.8))
    panels = iter(row)
    if scorer:
        _kept(next(panels), scorer)
    if curves:
        _curves(next(panels), curves, "hold", "Prediction holds", "kept")
        _curves(next(panels), curves, "flip", "Prediction flips", "removed")
    if areas:
        _areas(next(panels), areas)
    return figure


def _kept(axes: Axes, scorer: ScorerHealth) -> None:
    kept = {f"hop {hop}": share for hop, share in enumerate(scorer.kept, 1) if share is not None}
    axes.bar_label(axes.bar(list(kept), list(kept.values()), color=OURS), fmt="{:.0%}")
    axes.set(title="Edges in the positive view" + " (collapsed)" * scorer.collapsed, ylim=(0, 1.08))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _curves(axes: Axes, found: Faithfulness, rate: str, title: str, done: str) -> None:
    for name, curves in found.rankings.items():
        colour, style = LINES[name]
        axes.plot(found.shares, getattr(curves, rate), style, color=colour, label=name)
    axes.set(title=f"{title} ({found.nodes} nodes)", xlabel=f"top share of own edges {done}")
    axes.set_xticks(found.shares)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(title="ranked by")


def _areas(axes: Axes, found: EdgeAuc) -> None:
    areas = found.model_dump(exclude={"nodes"}, exclude_none=True)
    colours = [{"probability": OURS, "effect": GRADIENT}.get(name, CONTROL) for name in areas]
    bars = axes.bar(
        [name.replace("_", "\n") for name in areas], list(areas.values()), color=colours
    )
    axes.bar_label(bars, fmt="{:.2f}")
    axes.axhline(0.5, color="black", linewidth=0.8, linestyle=":")
    axes.set(title=f"Edge AUC ({found.nodes} nodes)", ylim=(0, 1.08))
