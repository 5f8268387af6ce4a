"""Putting back the edges with the largest effects that `top` trimmed, so that they are drawn."""

from gcensor_core.answers.results import ExplanationData


def with_largest_effects(explanation: ExplanationData) -> ExplanationData:
    """With the edges of `left_out` among `edges`."""
    edges = [*explanation.edges, *explanation.left_out]
    return explanation.model_copy(update={"edges": edges, "left_out": []})
