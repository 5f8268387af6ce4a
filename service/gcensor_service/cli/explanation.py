"""An explanation as terminal tables."""

from collections.abc import Sequence

from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.pictures import captions, details
from gcensor_core.answers.pictures.reasons import entry_value, rough
from gcensor_core.answers.pictures.text import short_names, shortened
from gcensor_core.answers.reasons import Reasons
from gcensor_core.answers.results import Edge
from gcensor_service.cli.display import note, say, table, verdict

LABEL_LENGTH, ROW_LENGTH = 40, 80
LARGEST = 10  # so many of the largest effects are shown, whatever the first table leaves out
Truth = set[frozenset[str]] | None


def show_explanation(
    answer: Explanation, model: str, truth: Truth = None, most: int | None = None
) -> None:
    """`truth` adds a column for a graph whose causal edges are known.

    Where `most` rows cannot hold every edge, the node's own come first.
    """
    if answer.reasons is not None:
        say(answer.reasons.summary, "")
    subject = "What-if: node" if answer.what_if else "Node"
    part, predicted = answer.split or "no split", verdict(answer.prediction)
    say(f"{subject} {answer.node} ({part}), by {model}: {predicted}", *captions.what_if(answer))
    if (label := answer.nodes[0].label) is not None:
        say(f"Its label in the data: {label}")
    if answer.reasons is not None:
        _show_reasons(answer, answer.reasons)
    _show_edges(answer, truth, most)
    say(f"Positive view alone: {verdict(answer.positive_view.prediction)}")
    say(f"Negative view alone: {verdict(answer.negative_view.prediction)}")
    say(f"Without any edge:    {verdict(answer.features_only.prediction)}")
    for warning in answer.warnings:
        note(f"Warning: {warning}")


def _show_reasons(answer: Explanation, reasons: Reasons) -> None:
    label = captions.class_name(answer, reasons.label)
    rows = [
        [
            shortened(entry.column, LABEL_LENGTH),
            entry.of,
            shortened(entry_value(entry), ROW_LENGTH),
            "" if entry.typical is None else rough(entry.typical),
            f"{entry.contribution:+z.3f}",
        ]
        for entry in reasons.columns
    ]
    if rows:
        table(["column", "of", "value", "typically", "contribution"], rows)
        say(
            f"These move the log-odds of {label} from {reasons.baseline:+z.2f}, for a typical "
            f"node, to {reasons.log_odds:+z.2f}."
        )
    if found := reasons.counterfactual:
        edges = f"edge{'s' * (len(found.edges) > 1)} "
        edges += ", ".join(map(captions.pair_text, found.edges))
        say(f"Counterfactual: without the {edges}, the model says {verdict(found.prediction)}.")
    elif answer.edges_total:
        say("Counterfactual: none was found.")
    say("")


def _show_edges(answer: Explanation, truth: Truth, most: int | None) -> None:
    edges, news = _chosen(answer, most)
    listed, total = sum(edge.hop == 1 for edge in edges), answer.neighbours
    share = f", of which the table has {listed:,}" * (listed < total)
    say(f"It has {total:,} neighbour{'s' * (total != 1)}{share}.")
    ranked = sorted(answer.edges + answer.left_out, key=lambda edge: -abs(edge.effect))[:LARGEST]
    shown = set(edges)
    others = [edge for edge in ranked if edge.effect and edge not in shown]
    if edges or others:
        label = captions.class_name(answer, answer.effect_class)
        say(f"An edge's effect is how far the log-odds of {label} fall without it.")
    if edges:
        _edge_table(answer, edges, truth)
    if len(edges) < answer.edges_total:
        say(f"{news}.")
    if others:
        say(f"Of the {LARGEST} edges with the largest effects, that leaves out:")
        _edge_table(answer, others, truth)
    inputs = {node.id for node in answer.nodes if node.label_is_input}
    if any(edge.source in inputs for edge in edges + others):
        say("* The model read this label.")


def _chosen(answer: Explanation, most: int | None) -> tuple[list[Edge], str]:
    """The edges of the first table, and which ones they are."""
    edges = answer.edges
    if most is None or len(edges) <= most:
        return edges, f"These are the top {len(edges)} of {answer.edges_total:,} edges"
    own, far = [e for e in edges if e.hop == 1], [e for e in edges if e.hop > 1]
    count = min(len(own), most - min(len(far), most // 4))
    news = f"These are the top {count} of its {len(own):,} own edges"
    news += f", and the top {most - count} of {len(far):,} farther ones" if far else ""
    return own[:count] + far[: most - count], news


def _edge_table(answer: Explanation, edges: Sequence[Edge], truth: Truth) -> None:
    names = short_names(answer.prediction.probabilities)
    labels = {
        node.id: shortened(names.get(node.label or "", "-"), LABEL_LENGTH)
        + " *" * node.label_is_input
        for node in answer.nodes
    }
    header = ["edge", "label", "hop", "probability", "effect", "view"]
    rows = [
        [
            details.ends(edge),
            labels.get(edge.source, ""),  # an answer does not describe the ends of trimmed edges
            str(edge.hop),
            "-"
            if edge.probability is None
            else captions.beside_threshold(edge.probability, answer.threshold, 3),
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
    table(header, rows)


def _about_rows(edge: Edge) -> str:
    """Its one row, or else their number and types, and the first that is listed."""
    first = shortened(details.row_text(edge.rows[0]), ROW_LENGTH) if edge.rows else ""
    if edge.rows_total == 1:
        return first
    return details.kinds(edge) + f"; such as {first}" * bool(first)
