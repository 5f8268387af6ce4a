"""Predicting every node without sampling, beside PyG's forward pass over the whole graph."""

from collections.abc import Iterator

import torch
from figures import GRAPHS, in_turns, row, seconds
from torch_geometric.nn import GraphSAGE

from gcensor_core import Graph, Predictor, Spec, fit, load_dataset


def plain_model(graph: Graph) -> GraphSAGE:
    return GraphSAGE(graph.num_features, 64, 2, len(graph.classes)).eval()


def compare(name: str) -> dict[str, float]:
    graph, spec = load_dataset(name), {"dataset": name, "train": {"epochs": 1, "fanout": None}}
    bundle, data, model = fit(Spec.parse(spec), graph), graph.to_pyg(), plain_model(graph)
    ids = [graph.id_of(node) for node in range(graph.num_nodes)]
    # A new predictor each time, inside the clock, so that it has kept nothing.
    measures = {
        "array": lambda: seconds(lambda: Predictor(bundle, graph).predict_all()),
        "objects": lambda: seconds(lambda: Predictor(bundle, graph).predict(ids)),
        "plain": lambda: seconds(lambda: model(data.x, data.edge_index)),
    }
    with torch.no_grad():
        return {key: 1000 * value for key, value in in_turns(measures, 5).items()}


def rows() -> Iterator[str]:
    ms = {name: compare(name) for name in GRAPHS}
    for work, key in (("`predict_all`", "array"), ("`predict` of every id", "objects")):
        for name, found in ms.items():
            yield row(
                f"{work} beside a PyG forward pass, {name}", found[key], found["plain"], " ms"
            )
