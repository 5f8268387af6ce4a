"""A model's test predictions as pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gcensor_core.evaluation.diagnostics import Diagnostics, Line
from gcensor_service.workers.plots.frame import AXIS, framed, text_width
from gcensor_service.workers.plots.labels import plain


def confusion_figure(found: Diagnostics, title: str) -> Figure:
    """Counts, shaded by their share of the true class so that rare classes show."""
    counts, names = np.array(found.confusion), list(map(plain, found.classes))
    shares, side = counts / np.maximum(counts.sum(1, keepdims=True), 1), 3 + 0.4 * len(names)
    margin = text_width(names) + AXIS
    figure, [axes] = framed(f"{title}: test nodes", 1, (side, side), margin, margin, top=0.45)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(count), color=colour, ha="center", va="center")
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted class", ylabel="true class")
    return figure


def curves_figure(found: Diagnostics, title: str) -> Figure:
    figure, (roc, pr, reliability) = framed(f"{title}: test nodes", 3, (3.2, 3.2))
    _lines(roc, found.roc, "ROC", "false positive rate", "true positive rate")
    _lines(pr, found.pr, "Precision and recall", "recall", "precision")
    about = plain(next(iter(found.roc))) if len(found.roc) == 1 else "the predicted class"
    _lines(reliability, {}, "Calibration", f"probability of {about}", "true rate")
    reliability.plot(*zip(*found.reliability, strict=True), "o-")
    for axes in (roc, reliability):
        axes.plot([0, 1], [0, 1], ":", color="#777777")
    if found.roc:
        roc.legend(roc.lines[:-1], map(plain, found.roc), loc="lower right", fontsize="small")
    return figure


def _lines(axes: Axes, lines: dict[str, Line], title: str, x: str, y: str) -> None:
    for line in lines.values():
        axes.plot(*zip(*line, strict=True))
    axes.set(title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
