"""The nodes and edges of one panel."""

import cmath
import math
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from gcensor_core.answers.pictures import details
from gcensor_core.answers.pictures.captions import beside_threshold, effect_text
from gcensor_core.answers.pictures.layout import Layout
from gcensor_core.answers.pictures.marks import (
    FAINT,
    INK,
    MUTED,
    PAPER,
    RULE,
    Palette,
    Strength,
    strongest,
    xy,
)
from gcensor_core.answers.pictures.markup import tag
from gcensor_core.answers.pictures.text import fitted, shortened, showable, width
from gcensor_core.answers.results import Edge, ExplanationData, Prediction

FULL_RADIUS = 290  # the sizes below are for a drawing this large
NAME_SIZE, NAME_ROOM, TYPE_ROOM, MOST_NAMED = 11, 84, 76, 48
FEW_NEIGHBOURS = 14  # with more, their names run along their edges, in place of the figures
STROKES = {"positive": INK, "negative": "#8793a3"}
DOTTED = {"stroke": FAINT, "stroke_width": 1.2, "stroke_dasharray": "0.1 4"}
HIGHLIGHT = "#cfc2ff"
Box = tuple[complex, complex]  # its middle, and half its size


def thickness(strength: float) -> float:
    return 0.7 + 5.3 * strength**2


def arrowhead(tip: complex, way: complex, length: float, **paint: object) -> Element:
    """`way` has the length 1."""
    corners = tip, tip - way * length * (1 + 0.42j), tip - way * length * (1 - 0.42j)
    return tag("polygon", points=" ".join(map(xy, corners)), **paint)


def is_crowded(layout: Layout) -> bool:
    return len(layout.edges) > MOST_NAMED


class Network:
    def __init__(
        self,
        explanation: ExplanationData,
        layout: Layout,
        palette: Palette,
        middle: complex,
        radius: float,
    ) -> None:
        self._root, self._layout, self._palette = explanation.node, layout, palette
        self._threshold = explanation.threshold
        self._highlighted = set(strongest(layout.edges) if is_crowded(layout) else ())
        self._strength, self._middle, self._radius = Strength(layout.edges), middle, radius
        self._places = {name: middle + radius * place for name, place in layout.places.items()}
        self._scale = (radius / FULL_RADIUS) ** 0.7
        crowds = Counter(node.distance for node in layout.nodes.values())
        self._few = crowds[1] <= FEW_NEIGHBOURS
        sizes = {0: 14, 1: 11 if self._few else 8.5}
        far = 7.5 if len(layout.nodes) <= MOST_NAMED else 5.5 if len(layout.nodes) <= 80 else 4.6
        self._sizes = {
            name: self._scale * sizes.get(node.distance, far) for name, node in layout.nodes.items()
        }

    def whole(self, prediction: Prediction) -> Element:
        layout = self._layout
        cx, cy = self._middle.real, self._middle.imag
        rings = (tag("circle", cx=cx, cy=cy, r=self._radius * ring) for ring in layout.rings)
        return tag(
            "g",
            tag("g", *rings, fill="none", stroke=RULE, stroke_dasharray="2 4"),
            *self._parts(layout.edges, set(layout.nodes), prediction, set()),
            tag("g", *self._names(), *self._figures(), font_size=NAME_SIZE, text_anchor="middle"),
        )

    def view(self, side: str, prediction: Prediction) -> Element:
        """Its connected edges, over a shadow of the rest."""
        edges = [edge for edge in self._layout.edges if edge.view == side and edge.connected]
        nodes = {self._root, *(end for edge in edges for end in (edge.source, edge.target))}
        ends = ((self._places[e.source], self._places[e.target]) for e in self._layout.branches)
        lines = (tag("path", d=_course(*pair)) for pair in ends)
        dots = (
            tag("circle", cx=place.real, cy=place.imag, r=0.7 * self._sizes[name])
            for name, place in self._places.items()
        )
        shadow = tag("g", *lines, stroke=RULE, stroke_width=0.7), tag("g", *dots, fill=RULE)
        return tag("g", *shadow, *self._parts(edges, nodes, prediction, self._layout.links))

    def _parts(
        self, edges: list[Edge], nodes: set[str], prediction: Prediction, links: set[Edge]
    ) -> Iterator[Element]:
        cuts = (self._places[name] for name in self._layout.detached if name in nodes)
        lines = [tag("path", d=f"M{xy(self._middle)} {xy(place)}", **DOTTED) for place in cuts]
        weakest_first = sorted(
            edges, key=lambda edge: (edge in self._highlighted, -edge.hop, self._strength(edge))
        )
        lines += (part for edge in weakest_first for part in self._edge(edge, edge in links))
        yield tag("g", *lines, fill="none", stroke_linecap="round")
        yield tag(
            "circle",
            cx=self._middle.real,
            cy=self._middle.imag,
            r=20 * self._scale,
            fill=PAPER,
            stroke=self._palette[prediction.label].colour,
            stroke_width=4 * self._scale,
        )
        for name, node in reversed(self._layout.nodes.items()):
            if name in nodes:
                label = "no label" if node.label is None else shortened(node.label)
                label += ", an input" * node.label_is_input
                title = tag("title", f"{shortened(name)} ({label})")
                yield self._palette[node.label].at(self._places[name], self._sizes[name], title)

    def _edge(self, edge: Edge, needed: bool) -> Iterator[Element]:
        """Its line, and then its arrowheads."""
        crowded = edge.hop > 1 and is_crowded(self._layout)
        chord, ink = edge in self._layout.chords, STROKES[edge.view]
        thick = max(0.6, thickness(self._strength(edge)) * self._scale / (1 + crowded))
        opacity = 0.9 if edge.hop == 1 else 0.17 if chord and crowded and not needed else 0.7
        opacity = 0.9 if edge in self._highlighted else opacity
        stops = [self._places[edge.source], self._places[edge.target]]
        bend = self._bend(*stops) if chord else None
        heads = []
        for end, (name, way) in enumerate([(edge.source, "backward"), (edge.target, "forward")]):
            if edge.direction in (way, "both"):
                toward = self._places[name] - (stops[1 - end] if bend is None else bend)
                toward /= abs(toward)
                radius = 22 * self._scale if name == self._root else self._sizes[name]
                tip, length = stops[end] - toward * (radius + 1), 6 * self._scale + 1.7 * thick
                heads.append(arrowhead(tip, toward, length, fill=ink, fill_opacity=opacity))
                stops[end] = tip - toward * length
        scored = "" if edge.probability is None else f"probability {self._probability(edge, 3)}, "
        about = [f"{details.ends(edge)}: {scored}effect {effect_text(edge)}"]
        about += [details.kinds(edge)] * ((edge.rows_total or 0) > 1) + details.row_lines(edge)
        title = tag("title")
        title.text = "\n".join(map(showable, about))
        course = _course(stops[0], stops[1], bend)
        if edge in self._highlighted:
            glow = thick + 6 * self._scale
            yield tag("path", d=course, stroke=HIGHLIGHT, stroke_width=glow, stroke_opacity=0.8)
        yield tag("path", title, d=course, stroke=ink, stroke_width=thick, stroke_opacity=opacity)
        yield from heads

    def _probability(self, edge: Edge, digits: int) -> str:
        return beside_threshold(edge.probability or 0, self._threshold, digits)

    def _bend(self, a: complex, b: complex) -> complex:
        """Sideways, away from the node, or a chord across it would look like its own edge."""
        between, aside = (a + b) / 2, (b - a) * 0.2j
        return max(between + aside, between - aside, key=lambda place: abs(place - self._middle))

    def _names(self) -> Iterator[Element]:
        """Each beside its node, on the first side that is free. The nearest choose first."""
        layout, places = self._layout, self._places
        taken = [(places[name], size * (1 + 1j)) for name, size in self._sizes.items()]
        parents = {edge.target for edge in layout.branches}
        for name, node in layout.nodes.items():
            if name == self._root or (node.distance > 1 and len(layout.nodes) > MOST_NAMED):
                continue
            text = fitted(name, NAME_SIZE, NAME_ROOM)
            if node.distance == 1 and not self._few:
                yield self._along(name, text)
                continue
            half = complex(width(text, NAME_SIZE) / 2 + 1, NAME_SIZE / 2 + 0.5)
            turns = (90, -90, 130, -130, 45, -45, 0, 180) if name in parents else (0, 40, -40, 90)
            for turn in turns:
                way = cmath.rect(1, cmath.phase(layout.places[name]) + math.radians(turn))
                reach = half + (self._sizes[name] + 2) * (1 + 1j)
                spot = places[name] + way / max(
                    abs(way.real) / reach.real, abs(way.imag) / reach.imag
                )
                inside = abs(spot.real - self._middle.real) + half.real < self._radius + 44
                if inside and not any(_overlap((spot, half), box) for box in taken):
                    taken.append((spot, half))
                    yield _legible(text, spot, fill=INK if node.distance == 1 else MUTED)
                    break

    def _along(self, name: str, text: str) -> Element:
        """On the node's own edge, and never upside down."""
        way = self._layout.places[name] / abs(self._layout.places[name])
        spot, right = self._places[name] - way * (self._sizes[name] + 4), way.real >= 0
        angle = math.degrees(cmath.phase(way if right else -way))
        turned = f"rotate({angle:.1f},{xy(spot)})"
        return _legible(text, spot, text_anchor="end" if right else "start", transform=turned)

    def _figures(self) -> Iterator[Element]:
        """The probability, or else the effect, on each of the node's own edges, over its types."""
        for edge in self._layout.branches:
            if self._few and edge.hop == 1:
                text = (
                    f"{edge.effect:+z.2f}"
                    if edge.probability is None
                    else self._probability(edge, 2)
                )
                spot = self._middle + 0.62 * (self._places[edge.source] - self._middle)
                room = max(32.0, width(text, 10) + 8)
                corner, size = spot - (room / 2 + 8j), {"width": room, "height": 16, "rx": 8}
                yield tag("rect", x=corner.real, y=corner.imag, fill=PAPER, stroke=RULE, **size)
                yield _legible(
                    text, spot, font_size=10, fill=INK if edge.view == "positive" else MUTED
                )
                if kinds := ", ".join(edge.types):
                    yield _legible(fitted(kinds, 9, TYPE_ROOM), spot + 14j, font_size=9, fill=MUTED)


def _course(a: complex, b: complex, bend: complex | None = None) -> str:
    return f"M{xy(a)} {xy(b)}" if bend is None else f"M{xy(a)} Q{xy(bend)} {xy(b)}"


def _legible(text: str, middle: complex, **attributes: object) -> Element:
    halo = {"stroke": PAPER, "stroke_width": 3, "stroke_linejoin": "round", "paint_order": "stroke"}
    return tag("text", text, x=middle.real, y=middle.imag, dy="0.35em", **halo, **attributes)


def _overlap(a: Box, b: Box) -> bool:
    apart, reach = a[0] - b[0], a[1] + b[1]
    return abs(apart.real) < reach.real and abs(apart.imag) < reach.imag
