"""How accurate a spec's models are, and how good their edge probabilities, on test nodes.

    python benchmarks/probabilities.py generated configs/motifs.yaml configs/planted-shift.yaml
    python benchmarks/probabilities.py configs/field.yaml --tables FOLDER --baselines

It fits each cell of each spec for each seed, as a job would. For each cell it prints a line of
JSON, with each figure's mean and standard deviation.
`generated` stands for the graphs of known_causes.py, drawn anew for each seed, under the defaults.
You can also name one of them.
FOLDER has a folder for each dataset that is not built in, with files named nodes.* and edges.*.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
import yaml
from known_causes import GENERATED
from scipy.stats import spearmanr

from gcensor_core import Bundle, Graph, Predictor, Spec, fit, load_dataset, read_graph
from gcensor_core.data.splits import rows_in
from gcensor_core.explain.quality import at_most, is_causal, with_ground_truth
from gcensor_core.spec.grid import expand
from gcensor_core.training.allocator import reusing_memory
from gcensor_core.training.baselines import baselines
from gcensor_core.training.trees import tree_scores

AGAINST_TRUTH, BETWEEN_SEEDS = 300, 50  # test nodes
AS_SCORES = ("accuracy", "roc_auc", "pr_auc")
SHOWN = (*AS_SCORES, "kept", "flip", "hold", "edge_auc")


def against_truth(predictor: Predictor) -> dict[str, float]:
    """Of the test nodes' own edges."""
    graph = predictor.graph
    rows = rows_in(predictor.bundle.split, "test")
    rows = at_most(known if len(known := with_ground_truth(graph, rows)) else rows, AGAINST_TRUTH)
    edges = [e for row in rows for e in predictor.top_edges(graph.id_of(row)) if e.hop == 1]
    ends = np.array([[graph.row_of(edge.source), graph.row_of(edge.target)] for edge in edges])
    truth, found = is_causal(graph, ends.T), np.array([edge.probability for edge in edges])
    figures, kept = {"brier": np.mean((found - truth) ** 2)}, found >= 0.5
    if truth.any():
        figures["f1"] = 2 * (kept & truth).sum() / (kept.sum() + truth.sum())
    return figures


def between_seeds(predictors: list[Predictor]) -> dict[str, float]:
    """The mean rank correlation of two seeds' probabilities, over the edges that both list."""
    graph, tested = predictors[0].graph, rows_in(predictors[0].bundle.split, "test")
    nodes = [graph.id_of(row) for row in at_most(tested, BETWEEN_SEEDS)]
    listed = [
        {(node, *sorted((e.source, e.target))): e for node in nodes for e in p.top_edges(node)}
        for p in predictors
    ]
    found: dict[str, list[float]] = {"stability": [], "stability_own": []}
    for a, b in combinations(listed, 2):
        pairs = np.array([(a[k].probability, b[k].probability, a[k].hop) for k in a if k in b])
        for name, chosen in ("stability", pairs), ("stability_own", pairs[pairs[:, 2] == 1]):
            found[name].append(spearmanr(chosen[:, 0], chosen[:, 1]).statistic)
    return {name: float(np.mean(values)) for name, values in found.items()}


def of_rivals(bundle: Bundle, graph: Graph) -> dict[str, float]:
    """The scores of a job's baselines, and the CPU seconds that its trees take."""
    started = time.process_time()
    scores = tree_scores(bundle, graph)
    seconds = time.process_time() - started
    found = baselines(bundle, graph, trees=lambda *_: scores)
    return {"trees_seconds": seconds} | {
        f"{rival}_{name}": found[rival][name]
        for rival in ("trees", "features_only")
        for name in AS_SCORES
    }


def measure(spec: Spec, graph_of: Callable[[int], Graph], rivals: bool) -> dict[str, object]:
    runs, predictors, choices = [], [], []
    for seed in spec.seeds:
        graph, started = graph_of(seed), time.process_time()
        with reusing_memory():
            bundle = fit(spec.with_values({"seeds": [seed]}), graph)
        run = {"fit_seconds": time.process_time() - started}
        predictors.append(predictor := Predictor(bundle, graph))
        found = predictor.evaluate() | predictor.quality().metrics()
        run |= {
            name: value
            for name, value in found.items()
            if name.startswith(SHOWN) and "/" not in name
        }
        if graph.causal_edges is not None and "kept" in found:
            run |= against_truth(predictor)
        runs.append(run | (of_rivals(bundle, graph) if rivals else {}))
        finding = bundle.verdict and bundle.verdict.finding
        choices.append([bundle.chosen.get("method.scorer"), bundle.spec.encoder.layers, finding])
    columns = {name: [run[name] for run in runs if name in run] for name in runs[0]}
    figures = {
        name: np.round([np.mean(v), np.std(v, ddof=1)], 4).tolist() for name, v in columns.items()
    }
    one_graph = len({predictor.bundle.fingerprint for predictor in predictors}) == 1
    stability = between_seeds(predictors) if one_graph and "kept" in runs[0] else {}
    return (
        {"dataset": spec.dataset, "method": spec.method.name, "choices": choices}
        | figures
        | stability
    )


@cache
def stored(name: str, tables: Path | None) -> Graph:
    if tables is None or not (tables / name).is_dir():
        return load_dataset(name)
    return read_graph(*(next((tables / name).glob(f"{kind}.*")) for kind in ("nodes", "edges")))[0]


def cells(config: str, tables: Path | None) -> Iterator[tuple[Spec, Callable[[int], Graph]]]:
    if config in ("generated", *GENERATED):
        for name in GENERATED if config == "generated" else [config]:
            yield Spec(dataset=name, seeds=(0, 1, 2)), GENERATED[name]
        return
    for cell in expand(Spec.parse(yaml.safe_load(Path(config).read_text()))):
        yield cell.spec, partial(_for_any_seed, stored(cell.spec.dataset, tables))


def _for_any_seed(graph: Graph, seed: int) -> Graph:
    return graph


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("configs", nargs="+")
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--method", help="only the cells of this method")
    parser.add_argument("--baselines", action="store_true", help="also train a job's baselines")
    options = parser.parse_args()
    torch.set_num_threads(1)
    for config in options.configs:
        for spec, graph_of in cells(config, options.tables):
            if options.method in (None, spec.method.name):
                print(json.dumps(measure(spec, graph_of, options.baselines)), flush=True)


if __name__ == "__main__":
    main()
