"""Predicting every node without sampling, beside PyG's forward pass over the whole graph.

Also listing every node's top edges together, beside doing so node by node.
"""

from collections.abc import Iterator

import numpy as np
import torch
from figures import GRAPHS, in_turns, row, seconds
from scale import generate
from torch_geometric.nn import GraphSAGE

from gcensor_core import Graph, Predictor, Spec, fit, load_dataset

TOP_EDGES, SINGLE_NODES, GENERATED_NODES = 3, 100, 3000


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


def top_edges(graph: Graph, scorer: str) -> tuple[float, float]:
    """Nodes a second, together and node by node. The loop is timed on a random sample."""
    spec = {"dataset": "timed", "method": {"scorer": scorer}, "train": {"epochs": 10}}
    predictor = Predictor(fit(Spec.parse(spec), graph), graph)
    predictor.warm_up()
    ids = [graph.id_of(node) for node in range(graph.num_nodes)]
    some = np.random.default_rng(0).permutation(ids)[:SINGLE_NODES].tolist()
    measures = {
        "together": lambda: seconds(lambda: predictor.top_edges_frame(ids, TOP_EDGES)),
        "singly": lambda: seconds(lambda: [predictor.top_edges(n, TOP_EDGES) for n in some]),
    }
    together, singly = in_turns(measures, 3).values()
    return len(ids) / together, len(some) / singly


def rows() -> Iterator[str]:
    ms = {name: compare(name) for name in GRAPHS}
    for work, key in (("`predict_all`", "array"), ("`predict` of every id", "objects")):
        for name, found in ms.items():
            yield row(
                f"{work} beside a PyG forward pass, {name}", found[key], found["plain"], " ms"
            )
    with_columns = Graph.from_edges(**generate(GENERATED_NODES))
    for name, graph in (("cora_ml", load_dataset("cora_ml")), ("edge columns", with_columns)):
        for scorer in ("effect", "gate"):
            work = f"Nodes' top edges a second, beside a loop over the nodes: {name}, `{scorer}`"
            yield row(work, *top_edges(graph, scorer))
