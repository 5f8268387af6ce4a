"""Putting back the edges with the largest effects that `top` trimmed, so that they are drawn."""

from gcensor_core.answers.results import ExplanationData, Node


class UnlistedNode(Node):
    """An end of such an edge. Its label is unknown, and it may be a hop nearer than `distance`."""


def with_largest_effects(explanation: ExplanationData) -> ExplanationData:
    """With the edges of `left_out` among `edges`, and their ends among `nodes`."""
    listed, distances = {node.id for node in explanation.nodes}, dict[str, int]()
    for edge in explanation.left_out:
        for end, distance in ((edge.target, edge.hop - 1), (edge.source, edge.hop)):
            if end not in listed:
                distances[end] = min(distance, distances.get(end, distance))
    ends = [UnlistedNode(id=end, distance=hops, label=None) for end, hops in distances.items()]
    return explanation.model_copy(
        update={
            "nodes": [*explanation.nodes, *ends],
            "edges": [*explanation.edges, *explanation.left_out],
            "left_out": [],
        }
    )
