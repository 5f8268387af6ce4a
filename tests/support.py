"""Small graphs and specs that many tests share. The GPU checks import it without pytest."""

import os
from pathlib import Path
from unittest import skipUnless

import numpy as np
import pyarrow as pa
import torch

from gcensor_core import Graph, Spec
from gcensor_core.inference.inference import Inference
from gcensor_core.spec.model import fit_edges, make_loader, make_method

ROOT = Path(__file__).parent.parent
ENCODERS = ["sage", "gat", "gin", "gcn"]

needs_benchmarks = skipUnless(
    os.environ.get("GCENSOR_DATA_DIR"), "GCENSOR_DATA_DIR names no benchmark files"
)


def small_graph(seed=0, nodes=60, edges=130, *, sparse=False, **extra):
    """Three learnable classes. Node 0 is a hub, and the last node is isolated."""
    rng = np.random.default_rng(seed)
    y = np.arange(nodes) % 3
    ends = rng.integers(nodes - 1, size=(2, edges * 3))
    ends = ends[:, (y[ends[0]] == y[ends[1]]) | (rng.random(edges * 3) < 0.15)][:, :edges]
    hub = np.stack([np.zeros(nodes // 4, int), np.arange(1, nodes // 4 + 1)])
    x = rng.standard_normal((nodes, 24)) + 1.5 * (np.arange(24) % 3 == y[:, None])
    if sparse:
        x *= rng.random(x.shape) < 0.1
    graph = Graph.from_edges(np.hstack([ends, hub]), x, y, classes=["a", "b", "c"], **extra)
    return graph.pairs_only()


def payments_graph(**extra):
    """`small_graph` with directed, typed, dated and repeated edges that have two columns."""
    graph, rng = small_graph(), np.random.default_rng(1)
    ends = graph.edge_index[:, graph.edge_index[0] < graph.edge_index[1]]
    ends = np.hstack([ends, ends[:, rng.integers(ends.shape[1], size=60)]])
    count = ends.shape[1]
    columns = {"amount": rng.lognormal(4, 1, count), "channel": rng.choice(["app", "web"], count)}
    return Graph.from_edges(
        np.where(rng.random(count) < 0.5, ends, ends[::-1]),
        graph.x,
        graph.y,
        classes=graph.classes,
        edge_type=rng.choice(["paid", "refunded"], count),
        edge_time=rng.integers(100, size=count),
        edge_columns=pa.table(columns),
        **extra,
    )


def small_spec(**values):
    """Keywords are dotted settings, with `__` for the dot."""
    spec = {
        "dataset": "small",
        "split": {"train": 0.4, "val": 0.3},
        "encoder": {"hidden": 8, "input_dropout": 0},
        "train": {"epochs": 4, "batch_size": 16, "lr": 0.02},
    }
    return Spec.parse(spec).with_values({k.replace("__", "."): v for k, v in values.items()})


def built(spec, graph, device="cpu"):
    """An untrained method that is ready for a step, and its loader."""
    edges, known = fit_edges(spec, graph), np.arange(0, graph.num_nodes, 2)
    method = make_method(spec, graph, edges).eval()
    method.prepare(graph)
    method.refresh(
        Inference(method, make_loader(spec, graph, edges=edges, known=known)), np.arange(4)
    )
    return method.to(device).train(), make_loader(spec, graph, device, edges=edges, known=known)


def neighbours(graph, node):
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]].tolist()


def without(graph, pairs):
    """The graph with some undirected edges deleted."""
    gone = {frozenset(map(int, pair)) for pair in pairs}
    kept = [edge for edge in graph.edge_index.T.tolist() if frozenset(edge) not in gone]
    ends = np.array(kept, int).reshape(-1, 2).T
    return Graph.from_edges(ends, graph.x, graph.y, classes=graph.classes)


def edge_nodes(batch):
    """[2, edges]: a batch's sources and targets as nodes of the graph."""
    return batch.nodes[batch.row[torch.stack([batch.source, batch.target])].numpy()]


def same_weights(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)
