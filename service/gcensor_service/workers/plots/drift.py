"""A drift report as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gcensor_core.answers.drift import ColumnDrift, Drift
from gcensor_service.workers.plots.frame import EDGE, framed, text_width
from gcensor_service.workers.plots.labels import plain
from gcensor_service.workers.plots.quality import CONTROL, OURS

MOST_PANELS = 4


def drift_figure(drift: Drift, title: str) -> Figure:
    """The columns that changed most, each as its shares then and now."""
    columns = drift.columns[:MOST_PANELS]
    size = 3.2, 0.4 + 0.24 * max(len(column.bins) for column in columns)
    left = text_width(plain(part.label) for column in columns for part in column.bins) + EDGE
    title = f"{title}: drift since {plain(drift.trained_on)} ({drift.level})"
    figure, panels = framed(title, len(columns), size, left, bottom=0.8, top=0.95)
    for axes, column in zip(panels, columns, strict=True):
        _shares(axes, column)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=2)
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
