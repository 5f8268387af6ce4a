"""The importance of a model's columns as a picture."""

from matplotlib.figure import Figure

from gcensor_core.answers.reasons import Importance
from gcensor_service.workers.plots.frame import EDGE, framed, text_width
from gcensor_service.workers.plots.labels import plain
from gcensor_service.workers.plots.quality import OURS

MOST_BARS = 20


def importance_figure(importance: list[Importance], title: str) -> Figure:
    shown = sorted(importance, key=lambda entry: -entry.importance)[:MOST_BARS]
    names, places = [f"{plain(entry.column)} ({entry.of})" for entry in shown], range(len(shown))
    title, size = f"{title}: what its predictions depend on", (5, 0.4 + 0.3 * len(shown))
    figure, [axes] = framed(title, 1, size, left=text_width(names) + EDGE, top=0.45)
    axes.barh(places, [entry.importance for entry in shown], color=OURS)
    axes.set_yticks(places, names)
    axes.set_xlabel("mean size of its contribution, in log-odds")
    axes.invert_yaxis()
    return figure
