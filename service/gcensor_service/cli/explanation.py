"""An explanation as a terminal table."""

from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.pictures import details
from gcensor_core.answers.pictures.text import short_names, shortened
from gcensor_core.answers.reasons import Reasons
from gcensor_core.answers.results import Edge
from gcensor_service.cli.display import note, say, table, verdict

LABEL_LENGTH, ROW_LENGTH = 40, 80


def show_explanation(
    answer: Explanation,
    model: str,
    truth: set[frozenset[str]] | None = None,
    most: int | None = None,
) -> None:
    """`truth` adds a column for a graph whose causal edges are known.

    Where `most` rows cannot hold every edge, the node's own come first.
    """
    edges, news = (
        answer.edges,
        f"These are the top {len(answer.edges)} of {answer.edges_total:,} edges",
    )
    if most is not None and len(edges) > most:
        own, far = [e for e in edges if e.hop == 1], [e for e in edges if e.hop > 1]
        count = min(len(own), most - min(len(far), most // 4))
        edges = own[:count] + far[: most - count]
        news = f"These are the top {count} of its {len(own):,} own edges"
        news += f", and the top {most - count} of {len(far):,} farther ones" if far else ""
    part = answer.split or "no split"
    say(f"Node {answer.node} ({part}), by {model}: {verdict(answer.prediction)}")
    labels = {node.id: node.label for node in answer.nodes}
    if labels[answer.node] is not None:
        say(f"Its label in the data: {labels[answer.node]}")
    if answer.reasons is not None:
        _show_reasons(answer.reasons)
    inputs = {node.id for node in answer.nodes if node.label_is_input}
    names = short_names(answer.prediction.probabilities)
    header = ["edge", "label", "hop", "probability", "effect", "view"]
    rows = [
        [
            details.ends(edge),
            shortened(names.get(labels[edge.source] or "", "-"), LABEL_LENGTH)
            + " *" * (edge.source in inputs),
            str(edge.hop),
            "-" if edge.probability is None else f"{edge.probability:.3f}",
            f"{edge.effect:+z.3f}" + ("" if edge.effect_exact else " (est.)"),
            edge.view + ("" if edge.connected else ", cut off"),
        ]
        for edge in edges
    ]
    if any(about := [_about_rows(edge) for edge in edges]):
        header.append("rows")
        rows = [[*row, text] for row, text in zip(rows, about, strict=True)]
    if truth is not None:
        header.append("truly causal")
        for row, edge in zip(rows, edges, strict=True):
            row.append("yes" if frozenset((edge.source, edge.target)) in truth else "no")
    if rows:
        table(header, rows)
    if any(edge.source in inputs for edge in edges):
        say("* The model read this training label.")
    if len(rows) < answer.edges_total:
        say(f"{news}.")
    say(f"Positive view alone: {verdict(answer.positive_view.prediction)}")
    say(f"Negative view alone: {verdict(answer.negative_view.prediction)}")
    say(f"Without any edge:    {verdict(answer.features_only.prediction)}")
    for warning in answer.warnings:
        note(f"Warning: {warning}")


def _show_reasons(reasons: Reasons) -> None:
    say(reasons.summary)
    rows = [
        [
            shortened(entry.column, LABEL_LENGTH),
            entry.of,
            "-" if entry.value is None else shortened(details.value_text(entry.value), ROW_LENGTH),
            f"{entry.contribution:+z.3f}",
        ]
        for entry in reasons.columns
    ]
    table(["column", "of", "value", "contribution"], rows)


def _about_rows(edge: Edge) -> str:
    """Its one row, or else their number and types, and the first that is listed."""
    first = shortened(details.row_text(edge.rows[0]), ROW_LENGTH) if edge.rows else ""
    if edge.rows_total == 1:
        return first
    return details.kinds(edge) + f"; such as {first}" * bool(first)
