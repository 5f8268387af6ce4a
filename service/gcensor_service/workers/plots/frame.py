"""Figures whose margins are known beforehand. Matplotlib's own layouts draw a figure twice."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

AXIS, TITLES, EDGE = 0.7, 0.75, 0.2  # inches, for an axis with numbers, two titles, and nothing
POINTS_PER_INCH = 72


def framed(
    title: str,
    count: int,
    size: tuple[float, float],
    left: float = AXIS,
    bottom: float = AXIS,
    top: float = TITLES,
) -> tuple[Figure, list[Axes]]:
    """A row of panels. All sizes are in inches, and those of each panel."""
    across, height = left + size[0] + EDGE, bottom + size[1] + top
    width = max(count * across, text_width([title], "large") + 2 * EDGE)
    figure, indent = Figure(figsize=(width, height)), (width - count * across) / 2 + left
    figure.suptitle(title, y=1 - 0.1 / height)
    share = bottom / height, size[0] / width, size[1] / height
    panels = [figure.add_axes(((indent + n * across) / width, *share)) for n in range(count)]
    return figure, panels


def text_width(texts: Iterable[str], size: str = "medium") -> float:
    """Of the longest, in inches."""
    font, measure = FontProperties(size=size), text_to_path.get_text_width_height_descent
    return max(measure(text, font, ismath=False)[0] for text in texts) / POINTS_PER_INCH
