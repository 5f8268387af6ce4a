"""An explanation as one HTML file, with no script and nothing to fetch."""

from xml.etree.ElementTree import Element, SubElement, tostring

from gcensor_core.answers.pictures import captions, details
from gcensor_core.answers.pictures.captions import percent
from gcensor_core.answers.pictures.figure import FONT, SUPPOSED, WARNING, WIDTH, figure
from gcensor_core.answers.pictures.layout import DrawingLimits, lay_out
from gcensor_core.answers.pictures.marks import (
    INK,
    MUTED,
    PAPER,
    RULE,
    Palette,
    predictions,
    strongest,
)
from gcensor_core.answers.pictures.markup import number_cell, prose, table, tag
from gcensor_core.answers.pictures.reasons import pull, reasons_section
from gcensor_core.answers.pictures.text import shortened
from gcensor_core.answers.pictures.trimmed import with_largest_effects
from gcensor_core.answers.results import Edge, ExplanationData

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
OPEN_ROWS, MOST_CLASSES = 20, 10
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
.gcensor .supposed {{ margin: 0 0 16px; padding: 8px 12px; border: 1px solid {SUPPOSED};
  border-radius: 6px; background: #f0ecff }}
.gcensor .summary {{ color: {INK}; font-size: 16px }}
.gcensor .wide {{ overflow-x: auto }}
.gcensor table {{ width: 100%; min-width: 820px; table-layout: fixed; border-collapse: collapse;
  color: {INK}; font-size: 13px; font-variant-numeric: tabular-nums }}
.gcensor th, .gcensor td {{ padding: 5px 8px; text-align: left; border-bottom: 1px solid {RULE};
  background: {PAPER} }}
@media (max-width: 600px) {{
  .gcensor .columns :is(th, td) {{ padding: 5px 3px; font-size: 12px }}
}}
.gcensor .number {{ text-align: right; white-space: nowrap }}
.gcensor table.columns {{ min-width: 0 }}
.gcensor th.pull {{ text-align: center }}
.gcensor td.pull {{ background: linear-gradient({RULE} 0 0) center / 1px 100% no-repeat {PAPER} }}
.gcensor .pull div {{ height: 10px; border-radius: 2px }}
.gcensor td svg {{ margin-right: 6px; vertical-align: -1px }}
.gcensor summary {{ margin: 12px 0; cursor: pointer }}
.gcensor td summary {{ margin: 0 }}
"""
KEY = (
    "Effect is how far the log-odds of {label} fall without the edge, and ≈ marks a first-order "
    "estimate. Probability is the scorer's belief that an edge is causal. It ranks edges, and is "
    "not a calibrated chance."
)


def to_html(explanation: ExplanationData) -> str:
    name, edges, tables = captions.headline(explanation), explanation.edges, Tables(explanation)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}, as explained by gcensor"),
    )
    SubElement(head, "style").text = STYLE
    known = (
        tag("div", tag("dt", key), tag("dd", value))
        for key, value in captions.facts(explanation).items()
    )
    supposed = [tag("div", sentence) for sentence in captions.what_if(explanation, most=None)]
    largest = strongest([*edges, *explanation.left_out])
    key = KEY.format(label=captions.class_name(explanation, explanation.effect_class))
    main = tag(
        "main",
        tag("h1", name),
        *[tag("div", *supposed, class_="supposed")] * bool(supposed),
        tag("dl", *known),
        *(tag("p", *prose(warning), class_="warning") for warning in explanation.warnings),
        *reasons_section(explanation, tables.palette[explanation.prediction.label].colour),
        *[tag("h2", "Edges with the largest effects"), tables.edges(largest)] * bool(largest),
        *[tag("p", key)] * bool(edges or largest),
        figure(explanation, alone=False),
        tag("h2", "Predictions"),
        tables.predictions(),
        class_="gcensor",
    )
    ranked = sorted(edges, key=lambda edge: -abs(edge.effect))
    own, far = [e for e in ranked if e.hop == 1], [e for e in ranked if e.hop > 1]
    for title, part in (("Its own edges", own), ("Farther edges", far)):
        if part:
            main.extend([tag("h2", title), tables.edges(part[:OPEN_ROWS])])
        if rest := part[OPEN_ROWS:]:
            main.append(tag("details", tag("summary", f"{len(rest):,} more"), tables.edges(rest)))
    document = tag("html", head, tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(document, 'unicode', method='html')}\n"


def to_fragment(explanation: ExplanationData) -> str:
    """For a notebook: the picture, any reasons, and the edges with the largest effects."""
    box, edges = tag("div", figure(explanation), class_="gcensor"), explanation.edges
    SubElement(box, "style").text = STYLE
    tables = Tables(explanation)
    box.extend(reasons_section(explanation, tables.palette[explanation.prediction.label].colour))
    if largest := strongest([*edges, *explanation.left_out]):
        box.append(tables.edges(largest))
    if len(edges) > len(largest):
        box.append(tag("p", f"These have the largest effects. to_frame() has all {len(edges):,}."))
    return tostring(box, "unicode", method="html")


class Tables:
    def __init__(self, explanation: ExplanationData) -> None:
        self._explanation, edges = explanation, [*explanation.edges, *explanation.left_out]
        self._largest = max((abs(edge.effect) for edge in edges), default=0)
        self._directed = any(edge.direction for edge in edges)
        self._detailed = any(details.kinds(edge) or details.row_lines(edge) for edge in edges)
        self._labels = {node.id: node.label for node in explanation.nodes}
        drawn = lay_out(with_largest_effects(explanation), DrawingLimits())
        self.palette = Palette(explanation, drawn.nodes.values())

    def predictions(self) -> Element:
        columns, edits = predictions(self._explanation), self._explanation.what_if
        if edits:
            columns = {"What-if": columns.pop("Ego-graph"), **columns}
            columns = ({"Real prediction": edits.real} if edits.real else {}) | columns
        served = self._explanation.prediction.probabilities
        likeliest = sorted(served, key=lambda name: -served[name])[:MOST_CLASSES]
        rows = []
        for name in dict.fromkeys(likeliest + [column.label for column in columns.values()]):
            cells = [
                number_cell(tag("b" if p.label == name else "span", percent(p.probabilities[name])))
                for p in columns.values()
            ]
            rows.append(tag("tr", self._marked(name, name), *cells))
        head = [
            tag("th", "Class", style="width: 30%"),
            *(number_cell(key, "th") for key in columns),
        ]
        whole = table(head, rows)
        if len(rows) < len(served):
            whole.append(
                tag("p", f"The {len(served) - len(rows):,} less likely classes are left out.")
            )
        return whole

    def edges(self, edges: list[Edge]) -> Element:
        head = [tag("th", title) for title in ("Farther end", "Nearer end")]
        head[1:1] = [tag("th", style="width: 3%")] * self._directed
        label = captions.class_name(self._explanation, self._explanation.effect_class)
        head.append(tag("th", f"Effect on {label}", colspan=2, class_="pull", style="width: 18%"))
        head += [
            tag("th", title, class_="number", style=f"width: {share}%")
            for title, share in (("Probability", 8), ("Hop", 4))
        ]
        head.append(tag("th", "View", style="width: 10%"))
        head += [tag("th", "Rows", style="width: 30%")] * self._detailed
        return table(head, [self._row(edge) for edge in edges])

    def _row(self, edge: Edge) -> Element:
        explanation, probability = self._explanation, "-"
        if edge.probability is not None:
            probability = captions.beside_threshold(edge.probability, explanation.threshold, 3)
        far, near = (self._end(end) for end in (edge.source, edge.target))
        return tag(
            "tr",
            far,
            *[tag("td", details.ARROWS[edge.direction])] * self._directed,
            near,
            number_cell(captions.effect_text(edge)),
            pull(edge.effect, self._largest, self.palette[explanation.effect_class].colour),
            number_cell(probability),
            number_cell(str(edge.hop)),
            tag("td", edge.view + ("" if edge.connected else ", cut off")),
            *[_rows(edge)] * self._detailed,
        )

    def _end(self, node: str) -> Element:
        """The answer gives no label for the ends of an edge that `top` left out."""
        known = node in self._labels
        return self._marked(node, self._labels[node]) if known else tag("td", shortened(node))

    def _marked(self, text: str, label: str | None) -> Element:
        mark = tag("svg", self.palette[label].at(6 + 6j, 4.8), width=12, height=12)
        return tag("td", mark, shortened(text), title=label and shortened(label))


def _rows(edge: Edge) -> Element:
    lines = details.row_lines(edge)
    if len(lines) <= 1:
        return tag("td", *(lines or [details.kinds(edge)]))
    listed = (tag("div", line) for line in lines)
    return tag("td", tag("details", tag("summary", details.kinds(edge)), *listed))
