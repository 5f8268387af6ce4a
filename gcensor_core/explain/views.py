"""The positive and negative views of one node, and the answer that lists them."""

import numpy as np
import torch

from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.results import Edge, FeaturesOnly, Node, Part, Prediction, View
from gcensor_core.answers.rounding import rounded, verdicts
from gcensor_core.answers.verdict import Verdict
from gcensor_core.base.interrupts import interruptible
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.batch import Loader
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.effects import edge_effects
from gcensor_core.explain.reasons.reasoner import Reasoner
from gcensor_core.explain.rows import pair_details
from gcensor_core.explain.warnings import Traits, explanation_warnings
from gcensor_core.inference.edits import Edits
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.masks import under_masks
from gcensor_core.inference.own_edges import is_local
from gcensor_core.methods.base import Method

LARGEST = 10  # so many of the largest effects are given, whatever `top` trims


def explain_node(
    method: Method,
    inference: Inference,
    edits: Edits,
    edges: UndirectedEdges,
    split: Part | None,
    threshold: float,
    top: int | None,
    judged: Verdict | None,
    traits: Traits,
    real: Prediction | None = None,
    reasoner: Reasoner | None = None,
) -> Explanation:
    """`real` is a stored node's prediction in the unchanged graph, if there are edits.

    With a `reasoner`, the answer has reasons.
    """
    loader, graph = inference.loader, inference.loader.graph
    ego = edges.batch.egos
    node = edits.id_of(int(ego[0]))
    label = None if real is None else torch.tensor([graph.classes.index(real.label)])
    ranking = inference.rank(edges, label)
    probability, used = ranking.probability, ranking.served
    if probability is None:
        effects = edge_effects(inference, edges, ranking, label)
        positive = rounded(effects.effect) > 0
        views = _views(inference, edges, positive)
        on_views = under_masks(method.encoder, edges, views)
    else:
        positive = probability >= threshold
        views = _views(inference, edges, positive)
        effects = edge_effects(inference, edges, ranking, label, also=views)
        on_views = effects.also
    scores = torch.cat([effects.served, on_views[:, 0]])
    if len(views) == 2:
        scores = torch.cat([scores, inference.predict_without_edges(ego)])
    served, on_positive, on_negative, alone = (
        Prediction(**verdict)
        for verdict in verdicts(graph.classes, scores, method.encoder.labels(scores))
    )

    effect = rounded(effects.effect)
    order = np.lexsort((-effect,) if probability is None else (-effect, -probability))[:top]
    left_out = order[:0]
    if len(order) < len(edges):
        largest = np.argsort(-np.abs(effect), kind="stable")[:LARGEST]
        left_out = largest[(largest[:, None] != order).all(1) & (effect[largest] != 0)]
    shown = np.concatenate([order, left_out])
    pairs = edges.nodes.T[shown]
    described = [
        Edge(
            source=edits.id_of(far),
            target=edits.id_of(near),
            hop=int(edges.hop[i]),
            probability=None if probability is None else float(probability[i]),
            effect=float(effect[i]),
            effect_exact=bool(effects.exact[i]),
            view="positive" if positive[i] else "negative",
            connected=bool(views[0, i] or views[1, i]),
            **details,
        )
        for i, (far, near), details in interruptible(
            zip(shown.tolist(), pairs.tolist(), pair_details(edits, pairs), strict=True)
        )
    ]

    listed = described[: len(order)]
    compared, scored = (served, alone, on_negative), probability is not None
    warnings = explanation_warnings(method, traits, edges, compared, scored, judged, loader.fanout)
    what_if, reasons = edits.what_if(real), None
    if reasoner is not None:
        if real is not None and real.label != served.label:  # reasons concern the served label
            effects = edge_effects(inference, edges, inference.rank(edges))
        reasons, doubts = reasoner.explain(inference, edits, edges, used, effects, what_if)
        warnings += doubts
    return Explanation(
        node=node,
        split=split,
        prediction=served,
        edges=listed,
        edges_total=len(edges),
        nodes=_nodes(edits, loader, edges, shown),
        positive_view=_view(node, listed, "positive", on_positive),
        negative_view=_view(node, listed, "negative", on_negative),
        features_only=FeaturesOnly(prediction=alone),
        truncated=method.uses_edges and edges.batch.truncated,
        verdict=judged,
        warnings=warnings,
        threshold=threshold,
        effect_class=(real or served).label,
        neighbours=edits.degree(int(ego[0])),
        left_out=described[len(order) :],
        what_if=what_if,
        reasons=reasons,
    )


def _views(inference: Inference, edges: UndirectedEdges, positive: np.ndarray) -> np.ndarray:
    """Flags on the connected edges of the positive and of the negative view.

    An empty view follows if it gives exactly the answer without edges, which spares that a pass.
    """
    views = [edges.connected(positive), edges.connected(~positive)]
    # Masks leave unsampled edges in the totals, and rounding errors in the sums of edge columns.
    whole = len(edges.own) == edges.batch.host.degree[0] and inference.loader.summaries is None
    if whole and is_local(inference.method.encoder):
        views.append(np.zeros(len(edges), bool))
    return np.stack(views)


def _nodes(edits: Edits, loader: Loader, edges: UndirectedEdges, order: np.ndarray) -> list[Node]:
    batch, graph = edges.batch, edits.graph
    slots = np.unique(np.concatenate([[0], edges.near[order], edges.far[order]]))
    rows = batch.nodes[batch.host.row[slots]]
    distances = np.searchsorted(batch.slots_within, slots, side="right")
    labels = np.where(rows < graph.num_nodes, graph.y.take(rows, mode="clip"), UNLABELLED)
    inputs = (loader.labels_of(rows) != UNLABELLED) & (distances > 0)
    return [
        Node(
            id=edits.id_of(row),
            distance=hops,
            label=None if y < 0 else graph.classes[y],
            label_is_input=read,
        )
        for row, hops, y, read in interruptible(
            zip(rows.tolist(), distances.tolist(), labels.tolist(), inputs.tolist(), strict=True)
        )
    ]


def _view(node: str, listed: list[Edge], side: str, prediction: Prediction) -> View:
    pairs = [(edge.source, edge.target) for edge in listed if edge.view == side and edge.connected]
    nodes = dict.fromkeys([node, *(end for pair in pairs for end in pair)])
    return View(nodes=list(nodes), edges=pairs, prediction=prediction)
