"""What a saved explanation says of itself, in the same words in every format."""

from gcensor_core.answers.pictures.text import short_names, shortened
from gcensor_core.answers.results import Edge, ExplanationData, Prediction

MOST_EDITS = 12  # of each kind that are named in a picture
ID_LENGTH = 60


def percent(share: float) -> str:
    return f"{share:.1%}"


def beside_threshold(probability: float, threshold: float, digits: int) -> str:
    """With as many more decimals as it takes to be on its real side of the threshold."""
    texts = (f"{probability:.{more}f}" for more in range(digits, 9))
    fitting = (text for text in texts if (float(text) >= threshold) == (probability >= threshold))
    return next(fitting, repr(probability))


def effect_text(edge: Edge) -> str:
    return f"{'' if edge.effect_exact else '≈ '}{edge.effect:+z.3f}"


def class_name(explanation: ExplanationData, label: str) -> str:
    return shortened(short_names(explanation.prediction.probabilities)[label])


def answer_text(explanation: ExplanationData, prediction: Prediction) -> str:
    share = percent(prediction.probabilities[prediction.label])
    return f"{class_name(explanation, prediction.label)} ({share})"


def headline(explanation: ExplanationData) -> str:
    node, answer = shortened(explanation.node), answer_text(explanation, explanation.prediction)
    if explanation.what_if:
        return f"What-if: node {node} would be predicted {answer}"
    return f"Node {node} is predicted {answer}"


def what_if(explanation: ExplanationData, most: int | None = MOST_EDITS) -> list[str]:
    """The real prediction and the edits, or nothing for an answer on the stored graph."""
    if not (edits := explanation.what_if):
        return []
    real = "The node is new, so it has no real prediction."
    if edits.real:
        real = f"The real prediction is {answer_text(explanation, edits.real)}."
    sentences = [f"This is a what-if, for a changed graph. {real}"]
    for title, names in (
        ("Edges removed", [pair_text(pair) for pair in edits.remove_edges]),
        ("Edges added", [pair_text(pair) for pair in edits.add_edges]),
        ("Nodes added", [shortened(name, ID_LENGTH) for name in edits.new_nodes]),
    ):
        if named := names[:most]:
            more = f" and {len(names) - len(named):,} more" * (len(named) < len(names))
            sentences.append(f"{title}: {', '.join(named)}{more}.")
    return sentences


def pair_text(pair: tuple[str, str]) -> str:
    return " - ".join(shortened(end, ID_LENGTH) for end in pair)


def facts(explanation: ExplanationData) -> dict[str, str]:
    label, total = explanation.nodes[0].label, explanation.neighbours
    model = getattr(explanation, "model", None)  # the service's answers name theirs
    listed = sum(edge.hop == 1 for edge in [*explanation.edges, *explanation.left_out])
    share = f"{listed:,} of its" if listed < total else "its"
    scored = all(edge.probability is not None for edge in explanation.edges)
    return ({"Model": model} if model else {}) | {
        "Split": explanation.split or "none",
        "Label in the data": "none" if label is None else class_name(explanation, label),
        "Without edges": answer_text(explanation, explanation.features_only.prediction),
        "Covers": f"{share} {total:,} neighbour{'s' * (total != 1)}",
        "Threshold": str(explanation.threshold) if scored else "none, as views go by effect",
    }
