"""How classes and edges look, alike in every format."""

import cmath
import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from heapq import nlargest
from xml.etree.ElementTree import Element

from gcensor_core.answers.pictures.markup import tag
from gcensor_core.answers.pictures.text import short_names
from gcensor_core.answers.results import Edge, ExplanationData, Node, Prediction

INK, MUTED, FAINT, RULE, PAPER = "#1c2430", "#5b6675", "#98a2b0", "#e2e6ec", "#ffffff"
OKABE_ITO = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
STRONGEST = 10
# Corners, the angle of the first, and a radius that gives about the circle's area.
SHAPES = ((0, 0, 1), (4, 45, 1.25), (4, 0, 1.25), (3, -90, 1.4), (3, 90, 1.4))


@dataclass(frozen=True)
class Mark:
    colour: str
    shape: int = 0

    def at(self, place: complex, radius: float, *content: Element) -> Element:
        corners, first, scale = SHAPES[self.shape]
        outline = {PAPER: MUTED, RULE: FAINT, "#F0E442": "#a89d10"}.get(
            self.colour, PAPER
        )  # the pale ones
        paint = {"fill": self.colour, "stroke": outline, "stroke_width": min(1.2, radius / 4)}
        if not corners:
            return tag("circle", *content, cx=place.real, cy=place.imag, r=float(radius), **paint)
        angles = (math.radians(first + 360 * corner / corners) for corner in range(corners))
        points = (place + cmath.rect(radius * scale, angle) for angle in angles)
        return tag("polygon", *content, points=" ".join(map(xy, points)), **paint)


MARKS = [Mark(colour, shape) for shape in range(len(SHAPES)) for colour in OKABE_ITO]
UNLABELLED, OTHER = Mark(PAPER), Mark(FAINT)


class Palette:
    """Past eight classes the colours return in other shapes. Past those, rare classes are grey."""

    def __init__(self, explanation: ExplanationData, nodes: Collection[Node]) -> None:
        predicted = [prediction.label for prediction in predictions(explanation).values()]
        predicted.append(explanation.effect_class)
        counts = Counter(node.label for node in nodes)
        common = [name for name, _ in counts.most_common() if name is not None]
        shown = dict.fromkeys(predicted + common)
        classes = list(explanation.prediction.probabilities)
        marked = classes if len(classes) <= len(MARKS) else shown
        self._marks, self.names = dict(zip(marked, MARKS, strict=False)), short_names(classes)
        self.legend = [
            (self.names[name], self._marks[name]) for name in self._marks if name in shown
        ]
        if len(self.legend) < len(shown):
            self.legend.append((f"{len(shown) - len(self.legend)} other classes", OTHER))
        if None in counts:
            self.legend.append(("no label", UNLABELLED))

    def __getitem__(self, label: str | None) -> Mark:
        return UNLABELLED if label is None else self._marks.get(label, OTHER)


class Strength:
    """From 0 to 1: an edge's probability, or without a scorer the relative size of its effect."""

    def __init__(self, edges: list[Edge]) -> None:
        self.by_effect = any(edge.probability is None for edge in edges)
        self.largest = max((abs(edge.effect) for edge in edges), default=0)

    def __call__(self, edge: Edge) -> float:
        if edge.probability is not None:
            return edge.probability
        return abs(edge.effect) / (self.largest or 1)


def strongest(edges: Iterable[Edge]) -> list[Edge]:
    """The few with the largest effects, for or against, the largest first."""
    return nlargest(STRONGEST, (edge for edge in edges if edge.effect), lambda e: abs(e.effect))


def predictions(explanation: ExplanationData) -> dict[str, Prediction]:
    return {
        "Ego-graph": explanation.prediction,
        "Positive view": explanation.positive_view.prediction,
        "Negative view": explanation.negative_view.prediction,
        "Without edges": explanation.features_only.prediction,
    }


def xy(place: complex) -> str:
    return f"{place.real:.1f},{place.imag:.1f}"
