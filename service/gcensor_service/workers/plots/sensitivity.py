"""How a job's metric depends on each numeric setting that its grid or its search varies."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from statistics import fmean, median
from typing import Any, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from gcensor_core.base.config import flatten
from gcensor_service.base.schemas import Results, Summary, Trial, Trials
from gcensor_service.comparison.entries import as_text, describe
from gcensor_service.protocol.plan import Plan

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")
PANELS_PER_FIGURE, LONGEST_LABEL = 24, 60
SYMBOLS = {
    "method.alpha": r"$\alpha$",
    "method.beta": r"$\beta$",
    "method.margin": r"$\delta$",
    "method.tau": r"$\tau$",
}

Level = tuple[float, ...]  # a number, or one for each view
Named = Iterator[tuple[str, Figure]]
Content = TypeVar("Content")


@dataclass(frozen=True)
class Point:
    """A cell that finished."""

    dataset: str
    settings: dict[str, Any]  # those that the grid varies, with the defaults that it leaves
    score: Summary

    def level(self, key: str) -> Level:
        return _level(self.settings.get(key))

    def besides(self, keys: Iterable[str]) -> str:
        return _name({key: value for key, value in self.settings.items() if key not in keys})


def sensitivity_figures(plan: Plan, results: Results, trials: Trials) -> Named:
    """Figures under names that suit a file. A grid shows test metrics, and a search validation."""
    metric, points = plan.search.metric, _points(plan, results)
    keys = dict.fromkeys(key for point in points for key in point.settings if key != "split.seed")
    numeric = [key for key in keys if len({point.level(key) for point in points} - {()}) > 1]
    for key in numeric:
        yield from _curves(points, key, numeric, metric)
    for x, y in combinations(numeric, 2):
        yield from _heat_maps(points, x, y, numeric, metric)
    yield from _searches(plan, [trial for trial in trials.trials if metric in trial.val])


def _points(plan: Plan, results: Results) -> list[Point]:
    specs = [flatten(cell.spec.model_dump(mode="json")) for cell in plan.cells]
    stated = dict.fromkeys(key for cell in plan.cells for key in flatten(cell.params))
    varied = [
        key
        for key in stated
        if key != "dataset" and len({as_text(spec[key]) for spec in specs if key in spec}) > 1
    ]
    return [
        Point(spec["dataset"], {k: spec[k] for k in varied if k in spec.keys() - cell.space}, score)
        for spec, cell, result in zip(specs, plan.cells, results.cells, strict=True)
        if result.state == "succeeded" and (score := result.test.get(plan.search.metric))
    ]


def _curves(points: Sequence[Point], key: str, numeric: Sequence[str], metric: str) -> Named:
    """A line for each value of the other settings, or else their median."""
    what = "mean ± deviation over seeds"
    panels = _lines(points, key, [key])
    if not panels or max(map(len, panels.values())) > len(COLOURS):
        what = "median over the other numeric settings"
        panels = _lines(points, key, [key, *_poolable(numeric)])
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))

    def draw(axes: Axes, dataset: str, lines: dict[str, dict[Level, list[Summary]]]) -> None:
        levels = sorted({level for line in lines.values() for level in line})
        for name, line in lines.items():
            at, number = sorted(line), names.index(name)
            aside = 0.05 * (number - (len(names) - 1) / 2)  # so that no bar hides another
            axes.errorbar(
                [levels.index(level) + aside for level in at],
                [median(score.mean for score in line[level]) for level in at],
                [line[level][0].std if len(line[level]) == 1 else 0 for level in at],
                fmt=f"{_marker(number)}-",
                elinewidth=0.8,
                markersize=4,
                color=_colour(number),
                label=_shown(name),
            )
        # Methods without the setting, such as the supervised one, are what to beat.
        others = [p for p in points if p.dataset == dataset and key not in p.settings]
        for point, style in zip(others, ("--", ":", "-."), strict=False) if len(others) < 4 else ():
            label = _shown(point.besides([]))
            axes.axhline(point.score.mean, linestyle=style, color="#777777", label=label)
        _mark_levels(axes, levels)
        axes.set(xlabel=_axis(key), ylabel=_shown(f"test {metric}"))

    yield from _figures(f"grid-{key}", f"{_axis(key)}: {what}", panels, draw)


def _lines(
    points: Sequence[Point], key: str, free: Sequence[str]
) -> dict[str, dict[str, dict[Level, list[Summary]]]]:
    """By dataset, by the settings that are not `free`, and by level. A line has several levels."""
    found: dict[tuple[str, str], dict[Level, list[Summary]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for point in points:
        if level := point.level(key):
            found[point.dataset, point.besides(free)][level].append(point.score)
    panels: dict[str, dict[str, dict[Level, list[Summary]]]] = defaultdict(dict)
    for (dataset, name), line in found.items():
        if len(line) > 1:
            panels[dataset][name] = line
    return panels


def _heat_maps(
    points: Sequence[Point], x: str, y: str, numeric: Sequence[str], metric: str
) -> Named:
    found: dict[str, dict[tuple[Level, Level], list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for point in points:
        if point.level(x) and point.level(y):
            name = f"{point.dataset} {point.besides([x, y, *_poolable(numeric)])}".strip()
            found[name][point.level(x), point.level(y)].append(point.score.mean)
    # Varying one setting at a time fills only a row and a column, which the curves show.
    panels = {
        name: squares
        for name, squares in found.items()
        if len(squares) >= len({at[0] for at in squares}) + len({at[1] for at in squares})
    }

    def draw(axes: Axes, name: str, squares: dict[tuple[Level, Level], list[float]]) -> None:
        xs, ys = (sorted(set(levels)) for levels in zip(*squares, strict=True))
        grid = np.array([[median(squares.get((a, b), [math.nan])) for a in xs] for b in ys])
        image = axes.imshow(grid, origin="lower", aspect="auto")
        middle = fmean(image.get_clim())
        for (row, column), value in np.ndenumerate(grid):
            if not math.isnan(value) and len(xs) <= 10:
                colour, size = (
                    "black" if value > middle else "white",
                    min(10, 60 / len(xs)),
                )
                axes.text(
                    column, row, f"{value:.3f}", c=colour, size=size, ha="center", va="center"
                )
        axes.figure.colorbar(image, ax=axes)
        _mark_levels(axes, xs)
        axes.set_yticks(range(len(ys)), map(_tick, ys))
        axes.set(xlabel=_axis(x), ylabel=_axis(y))

    pooled = any(len(means) > 1 for squares in panels.values() for means in squares.values())
    what = "median over the other numeric settings" if pooled else "mean over seeds"
    yield from _figures(
        f"grid-{x}-by-{y}", _shown(f"test {metric}") + f": {what}", panels, draw, 5.6
    )


def _searches(plan: Plan, trials: Sequence[Trial]) -> Named:
    found: dict[str, dict[str, list[tuple[float, Trial]]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        cell = plan.cells[trial.cell]
        for key, value in flatten({key: trial.params[key] for key in cell.space}).items():
            if (level := _level(value)) and trial.state in ("succeeded", "pruned"):
                found[key][cell.spec.dataset].append((fmean(level), trial))
    for key, panels in found.items():
        if len({x for drawn in panels.values() for x, _ in drawn}) > 1:
            cells = sorted({trial.cell for drawn in panels.values() for _, trial in drawn})
            draw = partial(_scatter, plan, key, _cell_names(plan, cells))
            title = f"{_axis(key)}: search trials; hollow if pruned"
            yield from _figures(f"search-{key}", title, panels, draw)


def _cell_names(plan: Plan, cells: Sequence[int]) -> dict[int, str]:
    """By grid values, or by method alone where those outnumber the colours."""
    names = {
        cell: _name({k: v for k, v in flatten(plan.cells[cell].params).items() if k != "dataset"})
        for cell in cells
    }
    if len(set(names.values())) <= len(COLOURS):
        return names
    return {cell: plan.cells[cell].spec.method.name for cell in cells}


def _scatter(
    plan: Plan,
    key: str,
    names: dict[int, str],
    axes: Axes,
    dataset: str,
    drawn: Sequence[tuple[float, Trial]],
) -> None:
    metric = plan.search.metric
    for number, name in enumerate(dict.fromkeys(names.values())):
        colour, own = _colour(number), [(x, t) for x, t in drawn if names[t.cell] == name]
        for state, face in (("succeeded", colour), ("pruned", "none")):
            if dots := [(x, trial.val[metric]) for x, trial in own if trial.state == state]:
                xs, ys = zip(*dots, strict=True)
                axes.plot(xs, ys, _marker(number), color=colour, markerfacecolor=face, alpha=0.8)
        if own:
            label = _shown(name)
            axes.add_line(Line2D([], [], ls="", marker=_marker(number), color=colour, label=label))
    spaces = [plan.cells[cell].space.get(key) for cell in names]
    if all(space and space.loguniform for space in spaces):
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif all(x.is_integer() for x, _ in drawn):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(xlabel=_axis(key), ylabel=_shown(f"validation {metric}"))


def _figures(
    name: str,
    title: str,
    panels: Mapping[str, Content],
    draw: Callable[[Axes, str, Content], None],
    width: float = 4.4,
) -> Named:
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:150]  # a key may hold the name of a class
    for page, start in enumerate(range(0, len(panels), PANELS_PER_FIGURE), 1):
        shown = list(panels)[start : start + PANELS_PER_FIGURE]
        rows = math.ceil(len(shown) / 4)
        columns = math.ceil(len(shown) / rows)
        figure = Figure((max(6.4, width * columns), 0.75 * width * rows + 1), layout="constrained")
        figure.suptitle(title)
        legend: dict[str, Artist] = {}
        for place, panel in enumerate(shown, 1):
            axes = figure.add_subplot(rows, columns, place, title=_shown(panel))
            draw(axes, panel, panels[panel])
            handles, labels = axes.get_legend_handles_labels()
            legend |= {label: h for label, h in zip(labels, handles, strict=True) if label}
        if legend:
            across = max(1, int(12 * figure.get_figwidth()) // (8 + max(map(len, legend))))
            figure.legend(legend.values(), list(legend), loc="outside lower center", ncols=across)
        yield name if page == 1 else f"{name}-{page}", figure


def _poolable(numeric: Sequence[str]) -> list[str]:
    """Figures from different splits are never merged."""
    return [key for key in numeric if not key.startswith("split.")]


def _level(value: Any) -> Level:
    """Empty for what is not numeric."""
    values = value if isinstance(value, list) else [value]
    return tuple(values) if all(type(item) in (int, float) for item in values) else ()


def _name(settings: dict[str, Any]) -> str:
    names = [value for key, value in settings.items() if key.endswith(".name")]
    rest = describe({key: value for key, value in settings.items() if not key.endswith(".name")})
    return " ".join([*names, rest]).strip()


def _mark_levels(axes: Axes, levels: Sequence[Level]) -> None:
    labels = [_tick(level) for level in levels]
    axes.set_xticks(range(len(levels)), labels)
    if len(labels) * max(map(len, labels)) > 32:
        axes.tick_params("x", labelrotation=45)


def _tick(level: Level) -> str:
    return "/".join(f"{value:g}" for value in level)


def _axis(key: str) -> str:
    return f"{SYMBOLS[key]} ({key})" if key in SYMBOLS else _shown(key)


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def _marker(number: int) -> str:
    """Another shape each time that the colours run out."""
    return "os^D"[number // len(COLOURS) % 4]


def _shown(label: str) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    short = label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
    return short.replace("$", r"\$")
