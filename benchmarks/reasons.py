"""How good the reasons are, and how fast.

    python benchmarks/reasons.py columns counterfactuals time --seeds 0 1 2

columns          On generated graphs where one column decides the label: how often that column has
                 the largest contribution, among the test nodes that are rightly flagged.
counterfactuals  On the motif graphs: how many test nodes of a motif get one, and of how many edges.
time             CPU milliseconds for a test node of Cora_ML, on one thread, beside GNNExplainer's.
                 That runs on the node's subgraph, so its model reads no labels, which is cheaper.

The models have the default settings. The motif graphs are split 80/10/10.
"""

import argparse
import hashlib
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
import yaml
from explainers import theirs
from torch_geometric.explain import GNNExplainer

from gcensor_core import Bundle, Graph, Predictor, Spec, fit, load_dataset
from gcensor_core.data.splits import rows_in
from gcensor_core.explain.quality import at_most

MOTIF_SPLIT = {"train": 0.8, "val": 0.1}
DECIDING = {"node": "balance", "neighbours": "risk", "edges": "amount"}
ACCOUNTS, PAYMENTS, FLAGGED = 1500, 4500, 0.2
Row = dict[str, float]


def accounts(of: str, seed: int) -> Graph:
    """Random payments between random accounts, of which a fifth are fraud.

    Those have the highest balance, the highest mean risk among their neighbours, or the highest
    mean amount in the payments that they send. Every other column is noise.
    """
    rng = np.random.default_rng(seed)
    ends = rng.integers(ACCOUNTS, size=(2, PAYMENTS))
    ends = np.unique(ends[:, ends[0] != ends[1]], axis=1)
    count = ends.shape[1]
    nodes = {
        "balance": rng.lognormal(6, 1, ACCOUNTS),
        "risk": rng.normal(50, 10, ACCOUNTS),
        "age": rng.integers(18, 80, ACCOUNTS),
        "country": rng.choice(["de", "fr", "uk", "us"], ACCOUNTS),
    }
    edges = {
        "amount": rng.lognormal(4, 1, count),
        "fee": rng.lognormal(0, 1, count),
        "channel": rng.choice(["app", "branch", "web"], count),
    }

    def mean(at: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(at, values, ACCOUNTS) / np.bincount(at, minlength=ACCOUNTS).clip(1)

    score = {
        "node": nodes["balance"],
        "neighbours": mean(ends.ravel(), nodes["risk"][ends[::-1].ravel()]),
        "edges": mean(ends[0], edges["amount"]),
    }[of]
    return Graph.from_edges(
        ends,
        None,
        (score > np.quantile(score, 1 - FLAGGED)).astype(np.int64),
        classes=["honest", "fraud"],
        table=pa.table(nodes),
        directed=True,
        edge_columns=pa.table(edges),
    )


class Benchmark:
    def __init__(self, nodes: int, settings: dict[str, Any], cache: Path | None) -> None:
        self.nodes, self.settings, self.cache = nodes, settings, cache

    def columns(self, seed: int) -> Iterator[tuple[str, Row]]:
        for of, column in DECIDING.items():
            graph = accounts(of, seed)
            predictor = self._fitted(Spec.parse({"dataset": of}), graph, seed)
            test = rows_in(predictor.bundle.split, "test")
            fraud = test[graph.y[test] == 1]
            found = predictor.predict(fraud.tolist()).predictions
            flagged = at_most(fraud[[answer.label == "fraud" for answer in found]], self.nodes)
            firsts = [predictor.reasons(node).columns[0] for node in flagged.tolist()]
            right = [(first.column, first.of) == (column, of) for first in firsts]
            yield f"{column} of the {of}", {"first": statistics.fmean(right), "nodes": len(right)}

    def counterfactuals(self, seed: int) -> Iterator[tuple[str, Row]]:
        for name in ("ba_shapes", "tree_cycles", "tree_grid"):
            graph = load_dataset(name)
            spec = Spec.parse({"dataset": name, "split": MOTIF_SPLIT})
            predictor = self._fitted(spec, graph, seed)
            test = rows_in(predictor.bundle.split, "test")
            nodes = at_most(test[graph.y[test] > 0], self.nodes)  # class 0 is outside any motif
            found = [predictor.reasons(node).counterfactual for node in nodes.tolist()]
            sizes = [len(each.edges) for each in found if each is not None]
            figures = {"found": len(sizes) / len(nodes), "edges": statistics.fmean(sizes)}
            yield name, figures | {"nodes": len(nodes)}

    def time(self, seed: int) -> Iterator[tuple[str, Row]]:
        spec, graph = Spec.parse({"dataset": "cora_ml"}), load_dataset("cora_ml")
        predictor = self._fitted(spec, graph, seed)
        plain = spec.with_values({"inputs.labels": False, "train.epochs": 1})
        rival = theirs(self._fitted(plain, graph, seed), GNNExplainer(), np.zeros(0, np.int64))
        nodes = at_most(rows_in(predictor.bundle.split, "test"), self.nodes).tolist()
        ways: dict[str, Callable[[int], object]] = {
            "ms without": predictor.explain,
            "ms with reasons": lambda node: predictor.explain(node, reasons=True),
            "ms GNNExplainer": rival,
        }
        started = time.process_time()
        predictor.importance()  # which also computes each class's baseline, as is done only once
        once = time.process_time() - started
        figures = {name: _milliseconds(way, nodes) for name, way in ways.items()}
        figures["share"] = figures["ms with reasons"] / figures["ms GNNExplainer"]
        yield "cora_ml", figures | {"s for baselines and importance": once}

    def _fitted(self, spec: Spec, graph: Graph, seed: int) -> Predictor:
        spec = spec.with_values(self.settings | {"seeds": [seed]})
        if self.cache is None:
            return Predictor(fit(spec, graph), graph)
        key = hashlib.sha256((spec.model_dump_json() + graph.fingerprint).encode()).hexdigest()
        if not (folder := self.cache / key[:16]).exists():
            fit(spec, graph).save(folder)
        return Predictor(Bundle.load(folder), graph)


def _milliseconds(explain: Callable[[int], object], nodes: list[int]) -> float:
    explain(nodes[0])  # warm up
    started = time.process_time()
    for node in nodes:
        explain(node)
    return 1000 * (time.process_time() - started) / len(nodes)


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("parts", nargs="+", choices=["columns", "counterfactuals", "time"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--nodes", type=int, default=50, help="at most, for each graph and seed")
    parser.add_argument("--set", nargs="+", default=[], metavar="SETTING=VALUE")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the fitted models")
    args = parser.parse_args()
    torch.set_num_threads(1)
    settings = {k: yaml.safe_load(v) for k, _, v in (item.partition("=") for item in args.set)}
    benchmark = Benchmark(args.nodes, settings, args.cache)

    for part in args.parts:
        runs = [dict(getattr(benchmark, part)(seed)) for seed in args.seeds]
        names = list(next(iter(runs[0].values())))
        print(f"\n| {part} | {' | '.join(names)} |\n{'|---' * (1 + len(names))}|")
        for case in runs[0]:
            means = [statistics.fmean(run[case][name] for run in runs) for name in names]
            print(f"| {case} | {' | '.join(f'{mean:.3g}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    main()
