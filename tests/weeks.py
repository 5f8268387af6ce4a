"""A small bank as two tables, which a test can edit to make next week's graph."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from gcensor_core import Graph, Predictor, apply_model, fit
from support import small_spec

CLASSES = ("fraud", "honest")


def tables(count=240, seed=0, prefix="a"):
    """Accounts and payments. Nodes mostly pay their own class, and a fifth have no label."""
    rng = np.random.default_rng(seed)
    fraud, ids = rng.random(count) < 0.3, np.array([f"{prefix}{row}" for row in range(count)])
    accounts = {
        "id": ids,
        "label": np.where(rng.random(count) < 0.2, None, np.where(fraud, *CLASSES)),
        "balance": rng.normal(fraud * 1.5),
        "channel": rng.choice(["App", "Web"], count),
        "opened": np.datetime64("2024-01-01", "us") + rng.integers(300, size=count).astype("m8[D]"),
    }
    ends = rng.integers(count, size=(2, 3 * count))
    ends = ends[:, (fraud[ends[0]] == fraud[ends[1]]) | (rng.random(3 * count) < 0.3)]
    payments = {
        "source": ids[ends[0]],
        "target": ids[ends[1]],
        "type": rng.choice(["card", "wire"], ends.shape[1]),
        "time": 1.7e9 + rng.integers(10**6, size=ends.shape[1]),
        "amount": rng.lognormal(3 + fraud[ends[0]]),
        "fee": rng.random(ends.shape[1]),
    }
    return pd.DataFrame(accounts), pd.DataFrame(payments)


def graph_from(accounts, payments, classes=CLASSES, directed=True):
    """Payments of absent accounts are dropped."""
    rows = pd.Index(accounts["id"])
    payments = payments[payments["source"].isin(rows) & payments["target"].isin(rows)]

    def columns(frame, *roles):
        others = frame.drop(columns=list(roles), errors="ignore")
        return pa.Table.from_pandas(others, preserve_index=False)

    return Graph.from_edges(
        np.stack([rows.get_indexer(payments[end]) for end in ("source", "target")]),
        None,
        pd.Index(classes).get_indexer(accounts["label"]),
        classes=classes,
        ids=rows,
        table=columns(accounts, "id", "label"),
        directed=directed,
        edge_type=payments.get("type"),
        edge_time=payments.get("time"),
        edge_columns=columns(payments, "source", "target", "type", "time"),
    )


def grown(count=120):
    """The first week's tables, with further accounts and their payments."""
    return [
        pd.concat(p, ignore_index=True) for p in zip(tables(), tables(count, 1, "b"), strict=True)
    ]


@cache
def trained(**values):
    graph, quick = graph_from(*tables()), {"train__epochs": 2, "train__fanout": None}
    return Predictor(fit(small_spec(**quick | values), graph), graph)


def applied(predictor, graph, **options):
    return Predictor(apply_model(predictor, graph, **options), graph)


def by_id(predictor):
    ids = map(predictor.graph.id_of, range(predictor.graph.num_nodes))
    return pd.DataFrame(predictor.predict_all(), list(ids), predictor.graph.classes).sort_index()
