"""The positive and negative views of one node, and the answer that lists them."""

import numpy as np
import torch

from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.results import Edge, FeaturesOnly, Node, Part, Prediction, View
from gcensor_core.answers.rounding import rounded, verdicts
from gcensor_core.base.interrupts import interruptible
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.effects import edge_effects, under_masks
from gcensor_core.inference.edits import Edits
from gcensor_core.inference.inference import Inference
from gcensor_core.methods.base import Method

CONFIDENT = 0.9
STORED_VECTORS = (
    "This model stores a vector for each node, learnt from the graph as it was. No view and no "
    "change of edges reaches that vector, `features_only` includes it, and new nodes have none."
)


def explain_node(
    method: Method,
    inference: Inference,
    edits: Edits,
    edges: UndirectedEdges,
    split: Part | None,
    threshold: float,
    top: int | None,
    collapsed: bool,
) -> Explanation:
    loader, graph = inference.loader, inference.loader.graph
    ego = edges.batch.egos
    node = edits.id_of(int(ego[0]))
    probability = inference.edge_probabilities(edges)
    effects = edge_effects(inference, edges, inference.served_edges(edges, probability))
    effect = rounded(effects.effect)
    positive = effect > 0 if probability is None else probability >= threshold
    order = np.lexsort((-effect,) if probability is None else (-effect, -probability))[:top]

    connected = np.stack([edges.connected(positive), edges.connected(~positive)])
    views = under_masks(method.encoder, edges, connected)[:, 0]
    scores = torch.cat([effects.served, inference.predict_without_edges(ego), views])
    served, alone, *on_views = (
        Prediction(**verdict)
        for verdict in verdicts(graph.classes, scores, method.encoder.labels(scores))
    )
    listed = [
        Edge(
            source=edits.id_of(far),
            target=edits.id_of(near),
            hop=int(edges.hop[i]),
            probability=None if probability is None else float(probability[i]),
            effect=float(effect[i]),
            effect_exact=bool(effects.exact[i]),
            view="positive" if positive[i] else "negative",
            connected=bool(connected[0, i] or connected[1, i]),
        )
        for i, (far, near) in interruptible(
            zip(order.tolist(), edges.nodes.T[order].tolist(), strict=True)
        )
    ]

    truncated = method.uses_edges and edges.batch.truncated
    warnings = []
    if method.config.transductive:
        warnings.append(STORED_VECTORS)
    elif not method.uses_edges:
        warnings.append("This model ignores the graph, so the node's own features decide.")
    elif not len(edges):
        warnings.append("The node has no edges, so its own features decide.")
    elif _features_decide(served, alone, on_views[1]):
        warnings.append(
            f"The node's own features decide: without any edge the model gives the same class "
            f"{alone.probabilities[served.label]:.0%}. The edges explain little of this answer."
        )
    if len(edges) and probability is None:
        warnings.append(
            "This model has no edge scorer: `probability` is null, and edges are ordered and "
            "divided into views by `effect`."
        )
    if len(edges) and collapsed:
        warnings.append(
            "This model's scorer has collapsed: it treats nearly all of a node's own edges alike, "
            "so `probability` and the views say little about them. Go by `effect`."
        )
    if truncated:
        warnings.append(
            f"The neighbourhood was sampled: a node keeps at most {loader.fanout} of its "
            "neighbours, and the model sees no others."
        )
    return Explanation(
        node=node,
        split=split,
        prediction=served,
        edges=listed,
        edges_total=len(edges),
        nodes=_nodes(edits, edges, order),
        positive_view=_view(node, listed, "positive", on_views[0]),
        negative_view=_view(node, listed, "negative", on_views[1]),
        features_only=FeaturesOnly(prediction=alone),
        truncated=truncated,
        warnings=warnings,
    )


def _nodes(edits: Edits, edges: UndirectedEdges, order: np.ndarray) -> list[Node]:
    batch, graph = edges.batch, edits.graph
    slots = np.unique(np.concatenate([[0], edges.near[order], edges.far[order]]))
    rows = batch.nodes[batch.host.row[slots]]
    distances = np.searchsorted(batch.slots_within, slots, side="right")
    labels = np.where(rows < graph.num_nodes, graph.y.take(rows, mode="clip"), UNLABELLED)
    return [
        Node(id=edits.id_of(row), distance=hops, label=None if y < 0 else graph.classes[y])
        for row, hops, y in interruptible(
            zip(rows.tolist(), distances.tolist(), labels.tolist(), strict=True)
        )
    ]


def _features_decide(served: Prediction, alone: Prediction, negative: Prediction) -> bool:
    """Whether the features alone give the served class, and the negative view keeps it."""
    enough = min(CONFIDENT, served.probabilities[served.label])
    return alone.probabilities[served.label] >= enough and negative.label == served.label


def _view(node: str, listed: list[Edge], side: str, prediction: Prediction) -> View:
    pairs = [(edge.source, edge.target) for edge in listed if edge.view == side and edge.connected]
    nodes = dict.fromkeys([node, *(end for pair in pairs for end in pair)])
    return View(nodes=list(nodes), edges=pairs, prediction=prediction)
