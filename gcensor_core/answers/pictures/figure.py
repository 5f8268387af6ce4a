"""The picture: the ego-graph beside its two views, their predictions, and a legend."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

from gcensor_core.answers.pictures import captions, details
from gcensor_core.answers.pictures.captions import percent
from gcensor_core.answers.pictures.layout import DrawingLimits, Layout, lay_out
from gcensor_core.answers.pictures.marks import (
    INK,
    MUTED,
    PAPER,
    RULE,
    Palette,
    Strength,
    strongest,
    xy,
)
from gcensor_core.answers.pictures.markup import prose, tag
from gcensor_core.answers.pictures.network import (
    DOTTED,
    FULL_RADIUS,
    HIGHLIGHT,
    STROKES,
    Network,
    arrowhead,
    is_crowded,
    thickness,
)
from gcensor_core.answers.pictures.text import fitted, shortened, width, wrapped
from gcensor_core.answers.pictures.trimmed import with_largest_effects
from gcensor_core.answers.results import ExplanationData, Prediction

FONT = "Inter, 'Helvetica Neue', Arial, sans-serif"
WIDTH, GAP, MAIN_WIDTH, PANELS_HEIGHT, PANEL_HEAD = 1040, 12, 680, 712, 66
MARGIN, LINE, SMALL = 20, 20, 12
WARNING, SUPPOSED = "#8a4b00", "#5b3fc4"
Key = tuple[Element, str]  # a sample that is 24 pixels wide, and its meaning


def to_svg(explanation: ExplanationData) -> str:
    return tostring(figure(explanation), "unicode")


def figure(explanation: ExplanationData, alone: bool = True) -> Element:
    """Unless it stands `alone`, it leaves the heading and the sentences above it to its page."""
    whole = with_largest_effects(explanation)
    layout = lay_out(whole, DrawingLimits())
    palette = Palette(explanation, layout.nodes.values())
    parts, top = _heading(explanation) if alone else ([], 0)
    parts.append(tag("g", *_panels(whole, layout, palette), transform=f"translate(0,{top})"))

    y = top + PANELS_HEIGHT + 6
    legend = {"Nodes": _node_keys(explanation, palette), "Edges": _edge_keys(layout)}
    for name, keys in legend.items():
        x = WIDTH + 1.0
        parts += [_text(name, 0, y + LINE, font_weight=600)] if keys else []
        for sample, meaning in keys:
            meaning = fitted(meaning, SMALL, 260)
            if x + (needed := 28 + width(meaning, SMALL)) > WIDTH:
                x, y = 46, y + LINE
            key = sample, _text(meaning, 28, 4)
            parts.append(tag("g", *key, transform=f"translate({x:.0f},{y - 4})"))
            x += needed + 10
    notes = [*_largest_effects(explanation)] * alone + [*_left_out(explanation, layout)]
    for line in wrapped(notes, SMALL, WIDTH):
        y += LINE
        parts.append(_text(line, 0, y, fill=MUTED))

    margin = MARGIN if alone else 1
    box = {"x": -margin, "y": -margin, "width": WIDTH + 2 * margin, "height": y + 6 + 2 * margin}
    return tag(
        "svg",
        tag("rect", fill=PAPER, **box),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=" ".join(map(str, box.values())),
        width=box["width"],
        height=box["height"],
        role="img",
        aria_label=captions.headline(explanation),
        font_family=FONT,
        font_size=SMALL,
        fill=INK,
    )


def _text(text: str, x: float, y: float, **attributes: object) -> Element:
    return tag("text", text, x=x, y=y, **attributes)


def _heading(explanation: ExplanationData) -> tuple[list[Element], float]:
    """The answer, its facts, and all that a reader must know first. Then their height."""
    title = fitted(captions.headline(explanation), 24, WIDTH)
    ink = SUPPOSED if explanation.what_if else None
    parts, x, y = [_text(title, 0, 20, font_size=22, font_weight=700, fill=ink)], 0.0, 43
    for name, value in captions.facts(explanation).items():
        value = fitted(value, 13, 260)
        if x + (needed := width(f"{name} {value}", 13)) > WIDTH:
            x, y = 0, y + LINE
        parts.append(
            tag("text", tag("tspan", f"{name}: ", fill=MUTED), value, x=x, y=y, font_size=13)
        )
        x += needed + 18
    summary = [explanation.reasons.summary] if explanation.reasons else []
    warnings = [f"Warning: {warning}" for warning in explanation.warnings]
    for sentences, ink in (
        (captions.what_if(explanation), SUPPOSED),
        (summary, INK),
        (warnings, WARNING),
    ):
        y += 6 * bool(sentences)
        for line in wrapped(sentences, 13, WIDTH):
            y += LINE
            content = prose(line, "tspan", font_family="monospace")
            parts.append(tag("text", *content, x=0, y=y, font_size=13, fill=ink))
    return parts, y + 15


def _panels(explanation: ExplanationData, layout: Layout, palette: Palette) -> Iterator[Element]:
    def panel(corner: complex, size: complex, side: str | None, prediction: Prediction) -> Element:
        radius = (size.imag - PANEL_HEAD) / 2 - 15 if side else FULL_RADIUS
        network = Network(explanation, layout, palette, (size + PANEL_HEAD * 1j) / 2, radius)
        title, count = "Ego-graph", explanation.edges_total
        if side:
            title = f"{side.capitalize()} view"
            count = sum(edge.view == side and edge.connected for edge in explanation.edges)
        listed = " listed" if side and len(explanation.edges) < explanation.edges_total else ""
        edges = f"{count:,}{listed} edge{'s' * (count != 1)}"
        title += " in the what-if" * bool(explanation.what_if)
        bare = "No edge here joins the node." * (not count and not listed)
        return tag(
            "g",
            tag("rect", width=size.real, height=size.imag, rx=10, fill="none", stroke=RULE),
            _text(title, 16, 24, font_size=13, font_weight=700),
            _text(edges, size.real - 16, 24, fill=MUTED, text_anchor="end"),
            *_prediction(prediction, palette, size.real - 32),
            network.view(side, prediction) if side else network.whole(prediction),
            _text(bare, size.real / 2, size.imag - 8, fill=MUTED, text_anchor="middle"),
            transform=f"translate({xy(corner)})",
            class_=side or "ego",
        )

    left = MAIN_WIDTH + GAP
    small = complex(WIDTH - left, (PANELS_HEIGHT - GAP) / 2)
    yield panel(0j, complex(MAIN_WIDTH, PANELS_HEIGHT), None, explanation.prediction)
    yield panel(complex(left), small, "positive", explanation.positive_view.prediction)
    below = complex(left, small.imag + GAP)
    yield panel(below, small, "negative", explanation.negative_view.prediction)


def _prediction(prediction: Prediction, palette: Palette, room: float) -> Iterator[Element]:
    """The predicted class, over a bar of every class's probability."""
    shares = prediction.probabilities
    yield palette[prediction.label].at(22 + 41j, 6)
    yield _text(fitted(palette.names[prediction.label], 14, room - 76), 34, 46, font_size=14)
    share = percent(shares[prediction.label])
    yield _text(share, 16 + room, 46, font_size=14, font_weight=700, text_anchor="end")
    yield tag("rect", x=16, y=55, width=room, height=6, fill=RULE)
    x = 16.0
    for name in sorted(shares, key=lambda name: -shares[name]):
        if (length := room * shares[name]) >= 2:
            title = tag("title", f"{shortened(name)}: {percent(shares[name])}")
            yield tag(
                "rect", title, x=x, y=55, width=length - 1, height=6, fill=palette[name].colour
            )
            x += length


def _node_keys(explanation: ExplanationData, palette: Palette) -> list[Key]:
    colour = palette[explanation.prediction.label].colour
    ring = tag("circle", cx=17, r=5.5, fill="none", stroke=colour, stroke_width=2)
    classes = [(mark.at(17, 6), name) for name, mark in palette.legend]
    return [*classes, (ring, "ring: the predicted class")]


def _edge_keys(layout: Layout) -> list[Key]:
    def line(**paint: object) -> Element:
        return tag("path", d="M2,0 22,0", stroke_linecap="round", **paint)

    if not layout.edges:
        return []
    keys = [(line(stroke=ink, stroke_width=2.5), f"{side} view") for side, ink in STROKES.items()]
    strength = Strength(layout.edges)
    for share in (0.25, 0.5, 1):
        size = f"effect ±{share * strength.largest:.2g}"
        meaning = size if strength.by_effect else f"probability {share}"
        keys.append((line(stroke=MUTED, stroke_width=thickness(share)), meaning))
    if is_crowded(layout):
        keys.append((line(stroke=MUTED, stroke_width=thickness(1) / 2), "halved past hop 1"))
        keys.append((line(stroke=HIGHLIGHT, stroke_width=7), "largest effects"))
    if any(edge.direction for edge in layout.edges):
        arrow = line(stroke=MUTED, stroke_width=1.2), arrowhead(24, 1, 8, fill=MUTED)
        keys.append((tag("g", *arrow), "direction"))
    return keys + [(line(**DOTTED), "path not listed")] * bool(layout.detached)


def _largest_effects(explanation: ExplanationData) -> Iterator[str]:
    if edges := strongest([*explanation.edges, *explanation.left_out]):
        label = captions.class_name(explanation, explanation.effect_class)
        each = (f"{details.ends(edge)} ({captions.effect_text(edge)})" for edge in edges)
        yield f"The largest effects on {label}: {', '.join(each)}."


def _left_out(explanation: ExplanationData, layout: Layout) -> Iterator[str]:
    edges, top = [*explanation.edges, *explanation.left_out], len(explanation.edges)
    drawn, listed, total = len(layout.edges), len(edges), explanation.edges_total
    if top < total:
        more = f", and {listed - top} more for their large effects" * (listed > top)
        yield f"The answer lists only the top {top:,} of {total:,} edges{more}."
    if drawn < listed:
        own, own_listed = (sum(e.hop == 1 for e in part) for part in (layout.edges, edges))
        which = f"all {own}" if own == own_listed else f"{own} of {own_listed:,}"
        yield (
            f"{drawn:,} of {listed:,} edges are drawn, with {which} of the node's own: those "
            "with the largest effects, and the clearest of each view. "
            f"The other {listed - drawn:,} are left out, but count in the predictions."
        )
    if any(not edge.connected for edge in layout.edges):
        yield "A view shows only the edges that it still joins to the node."
