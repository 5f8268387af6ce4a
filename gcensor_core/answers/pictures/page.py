"""An explanation as one HTML file, with no script and nothing to fetch."""

from xml.etree.ElementTree import Element, SubElement, tostring

from gcensor_core.answers.pictures import details
from gcensor_core.answers.pictures.figure import FONT, WARNING, WIDTH, facts, figure, percent
from gcensor_core.answers.pictures.layout import DrawingLimits, lay_out
from gcensor_core.answers.pictures.marks import (
    INK,
    MUTED,
    PAPER,
    RULE,
    Palette,
    Strength,
    predictions,
)
from gcensor_core.answers.pictures.markup import tag
from gcensor_core.answers.pictures.network import STROKES
from gcensor_core.answers.pictures.text import shortened
from gcensor_core.answers.results import Edge, ExplanationData

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
OPEN_ROWS, NOTEBOOK_ROWS, MOST_CLASSES = 20, 10, 10
# Scoped, as a notebook puts it among styles of its own.
STYLE = f"""
.gcensor {{ max-width: {WIDTH}px; margin: auto; padding: 16px; font: 14px/1.5 {FONT};
  color: {INK}; background: {PAPER}; overflow-wrap: anywhere; print-color-adjust: exact }}
.gcensor h1 {{ font-size: 24px; margin: 8px 0 }}
.gcensor h2 {{ font-size: 17px; margin: 28px 0 4px }}
.gcensor > svg {{ display: block; width: 100%; height: auto }}
.gcensor dl {{ display: flex; flex-wrap: wrap; gap: 4px 32px; margin: 0 0 16px }}
.gcensor dt, .gcensor th, .gcensor p {{ color: {MUTED} }}
.gcensor dd {{ margin: 0; font-weight: 600 }}
.gcensor p {{ margin: 12px 0 }}
.gcensor .warning {{ color: {WARNING}; background: #fff6e5; padding: 8px 12px; border-radius: 6px }}
.gcensor .wide {{ overflow-x: auto }}
.gcensor table {{ width: 100%; min-width: 820px; table-layout: fixed; border-collapse: collapse;
  color: {INK}; font-size: 13px; font-variant-numeric: tabular-nums }}
.gcensor th, .gcensor td {{ padding: 5px 8px; text-align: left; border-bottom: 1px solid {RULE};
  background: {PAPER} }}
.gcensor .number {{ text-align: right; white-space: nowrap }}
.gcensor td svg {{ margin-right: 6px; vertical-align: -1px }}
.gcensor summary {{ margin: 12px 0; cursor: pointer }}
.gcensor td summary {{ margin: 0 }}
"""
KEY = (
    "Probability is the scorer's belief that an edge is causal; it ranks edges, and is not a "
    "calibrated chance. Effect is how far the predicted class's log-odds fall without the edge; "
    "≈ marks a first-order estimate."
)


def to_html(explanation: ExplanationData) -> str:
    name, edges, tables = (
        f"Node {shortened(explanation.node)}",
        explanation.edges,
        Tables(explanation),
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}, explained by gcensor"),
    )
    SubElement(head, "style").text = STYLE
    known = (
        tag("div", tag("dt", key), tag("dd", value))
        for key, value in facts(explanation, tables.palette).items()
    )
    main = tag(
        "main",
        tag("h1", name),
        tag("dl", *known),
        *(tag("p", warning, class_="warning") for warning in explanation.warnings),
        figure(explanation, alone=False),
        tag("h2", "Predictions"),
        tables.predictions(),
        class_="gcensor",
    )
    own, far = [e for e in edges if e.hop == 1], [e for e in edges if e.hop > 1]
    for title, part in (("Its own edges", own), ("Farther edges", far)):
        if part:
            main.extend([tag("h2", title), tables.edges(part[:OPEN_ROWS])])
        if rest := part[OPEN_ROWS:]:
            main.append(tag("details", tag("summary", f"{len(rest):,} more"), tables.edges(rest)))
    if edges:
        main.append(tag("p", KEY))
    document = tag("html", head, tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(document, 'unicode', method='html')}\n"


def to_fragment(explanation: ExplanationData) -> str:
    """For a notebook: the picture and the first few edges."""
    box, edges = tag("div", figure(explanation), class_="gcensor"), explanation.edges
    SubElement(box, "style").text = STYLE
    if edges:
        box.append(
            Tables(explanation).edges(sorted(edges, key=lambda edge: edge.hop)[:NOTEBOOK_ROWS])
        )
    if len(edges) > NOTEBOOK_ROWS:
        box.append(tag("p", f"Its own edges come first. to_frame() has all {len(edges):,}."))
    return tostring(box, "unicode", method="html")


class Tables:
    def __init__(self, explanation: ExplanationData) -> None:
        self._explanation, self._strength = explanation, Strength(explanation.edges)
        self._directed = any(edge.direction for edge in explanation.edges)
        self._detailed = any(details.kinds(e) or details.row_lines(e) for e in explanation.edges)
        self._labels = {node.id: node.label for node in explanation.nodes}
        self.palette = Palette(explanation, lay_out(explanation, DrawingLimits()).nodes.values())

    def predictions(self) -> Element:
        columns = predictions(self._explanation)
        served = self._explanation.prediction.probabilities
        likeliest = sorted(served, key=lambda name: -served[name])[:MOST_CLASSES]
        rows = []
        for name in dict.fromkeys(likeliest + [column.label for column in columns.values()]):
            cells = [
                _number(tag("b" if p.label == name else "span", percent(p.probabilities[name])))
                for p in columns.values()
            ]
            rows.append(tag("tr", self._marked(name, name), *cells))
        head = [tag("th", "Class", style="width: 40%"), *(_number(key, "th") for key in columns)]
        table = _table(head, rows)
        if len(rows) < len(served):
            table.append(
                tag("p", f"The {len(served) - len(rows):,} less likely classes are left out.")
            )
        return table

    def edges(self, edges: list[Edge]) -> Element:
        head = [tag("th", title) for title in ("Farther end", "Nearer end")]
        head[1:1] = [tag("th", style="width: 3%")] * self._directed
        head += [tag("th", "Rows", style="width: 34%")] * self._detailed
        head += [
            tag("th", title, class_="number", style=f"width: {share}%")
            for title, share in (("Hop", 4), ("Probability", 8), ("Effect", 7))
        ]
        head += [tag("th", "Weight", style="width: 6%"), tag("th", "View", style="width: 10%")]
        return _table(head, [self._row(edge) for edge in edges])

    def _row(self, edge: Edge) -> Element:
        bar = f"height: 6px; width: {self._strength(edge):.0%}; background: {STROKES[edge.view]}"
        far, near = (self._marked(end, self._labels[end]) for end in (edge.source, edge.target))
        return tag(
            "tr",
            far,
            *[tag("td", details.ARROWS[edge.direction])] * self._directed,
            near,
            *[_rows(edge)] * self._detailed,
            _number(str(edge.hop)),
            _number("-" if edge.probability is None else f"{edge.probability:.3f}"),
            _number(f"{'' if edge.effect_exact else '≈ '}{edge.effect:+z.3f}"),
            tag("td", tag("div", style=bar)),
            tag("td", edge.view + ("" if edge.connected else ", cut off")),
        )

    def _marked(self, text: str, label: str | None) -> Element:
        mark = tag("svg", self.palette[label].at(6 + 6j, 4.8), width=12, height=12)
        return tag("td", mark, shortened(text), title=label and shortened(label))


def _rows(edge: Edge) -> Element:
    lines = details.row_lines(edge)
    if len(lines) <= 1:
        return tag("td", *(lines or [details.kinds(edge)]))
    listed = (tag("div", line) for line in lines)
    return tag("td", tag("details", tag("summary", details.kinds(edge)), *listed))


def _number(content: Element | str, cell: str = "td") -> Element:
    return tag(cell, content, class_="number")


def _table(head: list[Element], rows: list[Element]) -> Element:
    table = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows))
    return tag("div", table, class_="wide")
