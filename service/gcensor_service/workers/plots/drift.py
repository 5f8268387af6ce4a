"""A drift report as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gcensor_core.answers.drift import ColumnDrift, Drift
from gcensor_service.workers.plots.labels import plain
from gcensor_service.workers.plots.quality import CONTROL, OURS

MOST_PANELS = 4


def drift_figure(drift: Drift, title: str) -> Figure:
    """The columns that changed most, each as its shares then and now."""
    columns = drift.columns[:MOST_PANELS]
    height = 1.6 + 0.24 * max(len(column.bins) for column in columns)
    figure = Figure(figsize=(max(4.2 * len(columns), 6), height), layout="constrained")
    figure.suptitle(f"{title}: drift since {plain(drift.trained_on)} ({drift.level})")
    panels = figure.subplots(1, len(columns), squeeze=False)[0]
    for axes, column in zip(panels, columns, strict=True):
        _shares(axes, column)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _shares(axes: Axes, column: ColumnDrift) -> None:
    places = np.arange(len(column.bins))
    axes.barh(places - 0.2, [part.then for part in column.bins], 0.4, color=CONTROL, label="then")
    axes.barh(places + 0.2, [part.now for part in column.bins], 0.4, color=OURS, label="now")
    axes.set_yticks(places, [plain(part.label) for part in column.bins])
    axes.set_title(
        f"{plain(column.column)} ({column.of})\nscore {column.score:.2f}: {column.level}"
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
