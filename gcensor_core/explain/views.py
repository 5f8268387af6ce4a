"""The positive and negative views of one node, and the answer that lists them."""

import numpy as np
import torch

from gcensor_core.answers import Edge, Explanation, FeaturesOnly, NodePrediction, Prediction, View
from gcensor_core.ego.batch import Loader
from gcensor_core.explain.edges import UndirectedEdges
from gcensor_core.explain.effects import edge_effects
from gcensor_core.methods.base import Method
from gcensor_core.rounding import predictions_of, rounded


@torch.no_grad()
def explain_node(
    method: Method,
    loader: Loader,
    served: NodePrediction,
    threshold: float,
    top: int | None,
) -> Explanation:
    graph, ego = loader.graph, np.array([loader.graph.row_of(served.node)])
    batch = loader.batch(ego)
    edges = UndirectedEdges(batch)
    effect, exact = edge_effects(method.encoder, batch, edges, graph.classes.index(served.label))
    effect = rounded(effect)
    theta = method.edge_probabilities(batch, loader)
    probability = None if theta is None else rounded(edges.mean(theta))
    positive = effect > 0 if probability is None else probability >= threshold
    order = np.lexsort((-effect,) if probability is None else (-effect, -probability))[:top]

    connected = np.stack([edges.connected(positive), edges.connected(~positive)])
    on_views = predictions_of(graph.classes, method.encoder(batch, edges.mask(connected))[:, 0])
    [alone] = predictions_of(graph.classes, method.predict(loader.without_edges(), ego))
    ids = [graph.id_of(row) for row in batch.nodes.tolist()]  # with one ego, a slot is a row
    listed = [
        Edge(
            source=ids[edges.far[i]],
            target=ids[edges.near[i]],
            hop=int(edges.hop[i]),
            probability=None if probability is None else float(probability[i]),
            effect=float(effect[i]),
            effect_exact=bool(exact[i]),
            view="positive" if positive[i] else "negative",
            connected=bool(connected[0, i] or connected[1, i]),
        )
        for i in order.tolist()
    ]

    truncated = method.uses_edges and batch.truncated
    notes = {
        "This model ignores the graph, so the node's own features decide.": not method.uses_edges,
        "The node has no edges, so its own features decide.": method.uses_edges and not len(edges),
        "This model has no edge scorer: `probability` is null, and edges are ordered and "
        "divided into views by `effect`.": theta is None and len(edges) > 0,
        f"The neighbourhood was sampled: a node keeps at most {loader.fanout} of its neighbours, "
        "and the model sees no others.": truncated,
    }
    return Explanation(
        node=served.node,
        split=served.split,
        prediction=Prediction(label=served.label, probabilities=served.probabilities),
        edges=listed,
        edges_total=len(edges),
        positive_view=_view(served.node, listed, "positive", on_views[0]),
        negative_view=_view(served.node, listed, "negative", on_views[1]),
        features_only=FeaturesOnly(prediction=alone),
        truncated=truncated,
        warnings=[note for note, applies in notes.items() if applies],
    )


def _view(node: str, listed: list[Edge], side: str, prediction: Prediction) -> View:
    pairs = [(edge.source, edge.target) for edge in listed if edge.view == side and edge.connected]
    nodes = dict.fromkeys([node, *(end for pair in pairs for end in pair)])
    return View(nodes=list(nodes), edges=pairs, prediction=prediction)
