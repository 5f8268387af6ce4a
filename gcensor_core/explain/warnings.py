"""The sentences that tell a reader how far to trust an answer."""

from typing import NamedTuple

from gcensor_core.answers.results import Prediction
from gcensor_core.answers.verdict import Verdict
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.methods.base import Method

CONFIDENT = 0.9
STORED_VECTORS = (
    "This model stores a vector for each node, learnt from the graph as it was. No view and no "
    "change of edges reaches that vector, so even the answer without edges includes it. New nodes "
    "have none."
)
_RETRAIN = "Train again, with `inputs.edges` on as it is by default, to cure that."
STORED_STRUCTURE = (
    "The nodes have no columns, so this model reads five features that were computed from the "
    "stored graph's edges. A what-if does not update them, so its answer may differ from the "
    f"answer on a graph that really has the changes. {_RETRAIN}"
)


class Traits(NamedTuple):
    """What the warnings need to know of a model and its graph."""

    features: bool  # whether nodes have features of their own that tell them apart
    structure: bool  # whether the features were computed once from the edges
    counts: bool  # whether nodes' totals over all their edges are inputs
    labels: bool  # whether known labels are inputs


def explanation_warnings(
    method: Method,
    traits: Traits,
    edges: UndirectedEdges,
    predictions: tuple[Prediction, Prediction, Prediction],
    scored: bool,
    verdict: Verdict | None,
    fanout: int | None,
) -> list[str]:
    """`predictions` are the served one, the one without edges and that of the negative view."""
    served, warnings = predictions[0], _little_explained(method, traits, edges, *predictions)
    warnings = (verdict.warnings if verdict and len(edges) else []) + warnings
    likeliest = max(served.probabilities, key=served.probabilities.__getitem__)
    if served.probabilities[likeliest] > served.probabilities[served.label]:
        cause = "has an operating point" if method.encoder.cut else "was trained with class weights"
        warnings.append(
            f"The model {cause}, so it answers {served.label!r} although {likeliest!r} is more "
            "probable."
        )
    if len(edges) and not scored:
        warnings.append(
            "This model has no edge scorer, so its edges have no probability. They are ordered "
            "and divided into views by their effect."
        )
    if method.uses_edges and edges.batch.truncated:
        rest = "the model sees no others."
        if traits.counts or traits.labels:
            rest = "the others count only in its totals, which every view keeps."
        warnings.append(
            f"The neighbourhood was sampled: a node keeps at most {fanout} of its neighbours, "
            f"and {rest}"
        )
    return warnings


def _little_explained(
    method: Method,
    traits: Traits,
    edges: UndirectedEdges,
    served: Prediction,
    alone: Prediction,
    negative: Prediction,
) -> list[str]:
    """A warning if something other than the edges gives the answer."""
    if method.config.transductive:
        return [STORED_VECTORS]
    if not method.uses_edges:
        if traits.structure:
            return ["This model passes no messages. It reads five features of the node's edges."]
        if traits.features:
            return ["This model ignores the graph, so the node's own features decide."]
        return ["This model ignores the graph, and nodes have no features, so all get one answer."]
    if not len(edges):
        if traits.features:
            return ["The node has no edges, so its own features decide."]
        return ["The node has no edges and no columns, so the model has nothing of it to go by."]

    share = alone.probabilities[served.label]
    confident = share >= CONFIDENT and alone.label == served.label  # class weights may overrule it
    if negative.label != served.label or not (
        confident or share >= served.probabilities[served.label]
    ):
        return []
    same = f"any edge the model gives the same class {min(share, 0.99):.0%}" + " or more" * (
        share > 0.99
    )
    if traits.features:
        return [f"The node's own features are enough for this answer: without {same}."]
    if traits.structure:
        return [
            f"Without {same}, since it still reads five features that were computed from the "
            f"edges. No view or effect reaches those. {_RETRAIN}"
        ]
    return [f"Without {same}, as it does for any node that it knows nothing about."]
