"""Small graphs that are built from lists of edges, so that a test can really edit them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from gcensor_core import Graph, Predictor, fit
from support import small_spec

COUNT, TYPES = 40, ["card", "refund", "wire"]
IDS = [f"a{row}" for row in range(COUNT)]
HUB, LEAF, ALONE = IDS[0], IDS[-2], IDS[-1]  # the leaf's only neighbour is a5
LABELS = np.arange(COUNT) % 2
BALANCES = [round(row % 7 + 2.5 * (row % 2), 1) for row in range(COUNT)]
SCHEMA = pa.schema({"amount": pa.float64(), "channel": pa.string()})


def payment(source, target, type="wire", time="2024-03-01T00:00:00", amount=50.0, channel="Web"):
    columns = {"amount": amount, "channel": channel}
    return {"source": source, "target": target, "type": type, "time": time, "columns": columns}


def _payments():
    rng = np.random.default_rng(0)
    pairs = [rng.choice(COUNT - 2, 2, replace=False) for _ in range(55)]
    pairs += [(0, row) for row in range(1, 11)] + [(COUNT - 2, 5)]
    pairs += [pair[::step] for pair in pairs[::3] for step in (1, -1)]  # repeats, and replies
    return [
        payment(
            IDS[a],
            IDS[b],
            TYPES[rng.integers(3)],
            str(np.datetime64("2024-01-01T00:00:00") + rng.integers(5_000_000)),
            round(rng.lognormal(3 + LABELS[a]), 2),
            ["App", "Web", None][rng.integers(3)],
        )
        for a, b in pairs
    ]


PAYMENTS = _payments()


def pair(edge):
    return frozenset((edge["source"], edge["target"]) if isinstance(edge, dict) else edge)


def link(kind, source, target):
    """An item of `add_edges` that suits this kind of graph."""
    return payment(source, target) if kind == "payments" else (source, target)


def graph_of(kind, add_edges=(), remove_edges=(), new_nodes=()):
    """`payments` has every kind of edge data. `featureless` has only who is joined."""
    ids, gone = IDS + [node["id"] for node in new_nodes], set(map(pair, remove_edges))
    added = [edge if isinstance(edge, dict) else payment(*edge) for edge in add_edges]
    edges = [edge for edge in PAYMENTS + added if pair(edge) not in gone]
    ends = np.array([[ids.index(edge[end]) for edge in edges] for end in ("source", "target")])
    y = np.append(LABELS, [-1] * len(new_nodes)).astype(int)
    known = {"classes": ["fraud", "honest"], "ids": ids}
    if kind == "featureless":
        return Graph.from_edges(ends, None, y, table=pa.table({}), **known).pairs_only()
    balances = BALANCES + [node["features"]["balance"] for node in new_nodes]
    return Graph.from_edges(
        ends,
        None,
        y,
        table=pa.table({"balance": balances}),
        directed=kind == "payments",
        edge_type=[edge["type"] for edge in edges],
        edge_time=np.array([edge.get("time") for edge in edges], "M8[s]"),
        edge_columns=pa.Table.from_pylist([edge.get("columns", {}) for edge in edges], SCHEMA),
        **known,
    )


@cache
def trained(kind="payments", **values):
    graph, quick = graph_of(kind), {"train__epochs": 1, "train__fanout": None}
    return Predictor(fit(small_spec(**quick | values), graph), graph)


def moved(predictor, graph, **changes):
    """The same weights on another graph, whose further nodes are in no part of the split."""
    bundle = predictor.bundle
    split = np.pad(bundle.split, (0, graph.num_nodes - len(bundle.split)), constant_values=-1)
    return Predictor(replace(bundle, fingerprint=graph.fingerprint, split=split, **changes), graph)


def resampled(predictor, kind, fanout):
    spec = predictor.bundle.spec.with_values({"train.fanout": fanout})
    return moved(predictor, graph_of(kind), spec=spec)


def chances(answer):
    return np.array([list(said.probabilities.values()) for said in answer.predictions])
