"""The reasons, as a part of the HTML page: the summary, the columns and the counterfactual."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from gcensor_core.answers.pictures.captions import answer_text, class_name, pair_text
from gcensor_core.answers.pictures.details import value_text
from gcensor_core.answers.pictures.marks import FAINT
from gcensor_core.answers.pictures.markup import number_cell, prose, table, tag
from gcensor_core.answers.pictures.text import shortened
from gcensor_core.answers.reasons import Contribution, Value
from gcensor_core.answers.results import ExplanationData

OPEN_COLUMNS = 10
OWNERS = {"node": "The node", "neighbours": "Its neighbours", "edges": "Its edges"}


def reasons_section(explanation: ExplanationData, colour: str) -> Iterator[Element]:
    """`colour` is that of the served class."""
    if not (reasons := explanation.reasons):
        return
    label = class_name(explanation, reasons.label)
    yield tag("h2", f"Why this what-if gives {label}" if explanation.what_if else f"Why {label}")
    yield tag("p", *prose(reasons.summary), class_="summary")
    if reasons.columns:
        largest = max(abs(entry.contribution) for entry in reasons.columns)
        head = [tag("th", "Column", style="width: 32%")]
        head += [tag("th", title) for title in ("Of", "Value", "Typically")]
        head += [number_cell("Contribution", "th"), tag("th", "← against · for →", class_="pull")]
        rows = [_row(entry, largest, colour) for entry in reasons.columns]
        yield table(head, rows[:OPEN_COLUMNS], "columns")
        if rest := rows[OPEN_COLUMNS:]:
            yield tag("details", tag("summary", f"{len(rest)} more"), table(head, rest, "columns"))
        yield tag(
            "p",
            f"The columns move the log-odds of {label} from {reasons.baseline:+z.2f}, for a "
            f"typical node, to {reasons.log_odds:+z.2f}.",
        )
    if found := reasons.counterfactual:
        edges = f"edge{'s' * (len(found.edges) > 1)} {', '.join(map(pair_text, found.edges))}"
        answer = answer_text(explanation, found.prediction)
        yield tag("p", tag("b", "Checked: "), f"without the {edges}, the model says {answer}.")


def pull(amount: float, largest: float, colour: str) -> Element:
    """A bar from the middle of its cell: rightwards in `colour` above 0, or leftwards in grey."""
    half = 50 * abs(amount) / (largest or 1)
    left, ink = (50 - half, FAINT) if amount < 0 else (50, colour)
    style = f"width: {half:.1f}%; margin-left: {left:.1f}%; background: {ink}"
    return tag("td", tag("div", style=style), class_="pull")


def _row(entry: Contribution, largest: float, colour: str) -> Element:
    return tag(
        "tr",
        tag("td", shortened(entry.column)),
        tag("td", OWNERS[entry.of]),
        tag("td", entry_value(entry)),
        tag("td", "" if entry.typical is None else rough(entry.typical)),
        number_cell(f"{entry.contribution:+z.2f}"),
        pull(entry.contribution, largest, colour),
    )


def entry_value(entry: Contribution) -> str:
    """A column of several neighbours or edges gives their mean, or their most telling category."""
    if (entry.of, entry.kind) == ("node", "column"):
        return "missing" if entry.value is None else value_text(entry.value)
    if entry.value is None:
        return ""
    how = "such as " if isinstance(entry.value, str | bool) else "mean "
    return how * (entry.kind in ("column", "edges")) + rough(entry.value)


def rough(value: Value) -> str:
    if not isinstance(value, float):
        return value_text(value)
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
