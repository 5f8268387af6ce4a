"""Our edge probabilities beside PyG's GNNExplainer and PGExplainer: quality, and time.

    python benchmarks/explainers.py configs/cora-ml.yaml configs/motifs.yaml:tree_grid

All three explain the same trained encoder on the same test nodes, on one thread. PyG's two get
each node's k-hop subgraph, which is cut before their clock starts, and our fused kernels. Each
has its PyG defaults; PGExplainer first trains on training nodes, which is not in its time.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import yaml
from sklearn.metrics import roc_auc_score
from torch_geometric.explain import Explainer, GNNExplainer, PGExplainer
from torch_geometric.utils import k_hop_subgraph

from gcensor_core import Predictor, Spec, fit, load_dataset
from gcensor_core.answers.quality import FLIP_AT, HOLD_AT, SHARES
from gcensor_core.data.splits import rows_in
from gcensor_core.explain import quality
from gcensor_core.explain.pyg import MODEL_CONFIG
from gcensor_core.inference.inference import Inference
from gcensor_core.spec.model import make_loader, make_method

PG_EPOCHS, PG_NODES = 30, 30
Scores = dict[int, float]  # by edge key
Explain = Callable[[int], tuple[Scores, float]]  # a node's scores, and the seconds they took


def ours(predictor: Predictor) -> Explain:
    graph = predictor.graph

    def explain(node: int) -> tuple[Scores, float]:
        started = time.perf_counter()
        edges = predictor.explain(graph.id_of(node)).edges
        seconds = time.perf_counter() - started
        ends = np.array([[graph.row_of(e.source), graph.row_of(e.target)] for e in edges]).T
        keys = graph.edge_keys(ends).tolist()
        return {key: e.probability or 0 for key, e in zip(keys, edges, strict=True)}, seconds

    return explain


def theirs(
    predictor: Predictor, algorithm: GNNExplainer | PGExplainer, train: np.ndarray
) -> Explain:
    graph, data, model = predictor.graph, predictor.graph.to_pyg(), predictor.pyg_explainer().model
    explainer = Explainer(model, algorithm, "phenomenon", MODEL_CONFIG, edge_mask_type="object")
    predicted, hops = model(data.x, data.edge_index).argmax(1), predictor.bundle.spec.encoder.layers

    def around(node: int) -> tuple[torch.Tensor, torch.Tensor, dict]:
        nodes, edge_index, index, _ = k_hop_subgraph(node, hops, data.edge_index, True, len(data.x))
        return nodes, edge_index, {"target": predicted[nodes], "index": int(index)}

    if isinstance(algorithm, PGExplainer):
        for epoch in range(PG_EPOCHS):
            for nodes, edge_index, asked in map(around, train.tolist()):
                algorithm.train(epoch, model, data.x[nodes], edge_index, **asked)

    def explain(node: int) -> tuple[Scores, float]:
        nodes, edge_index, asked = around(node)
        x, started = data.x[nodes], time.perf_counter()
        mask = explainer(x, edge_index, **asked).edge_mask
        seconds = time.perf_counter() - started
        directions = defaultdict(list)
        keys = graph.edge_keys(nodes[edge_index].numpy()).tolist()
        for key, value in zip(keys, mask.tolist(), strict=True):
            directions[key] += [value] if value else []  # PyG gives 0 where no message passes
        return {key: statistics.fmean(values or [0]) for key, values in directions.items()}, seconds

    return explain


@torch.no_grad()
def judge(inference: Inference, answers: dict[int, Scores], rng: np.random.Generator) -> dict:
    """Edge AUC where there is ground truth, else the quality report's hold and flip rates."""
    graph, truth, pooled, same = inference.loader.graph, [], [], []
    for node, scores in answers.items():
        [edges] = inference.ego_graphs(np.array([node]))
        score = np.array([scores[key] for key in graph.edge_keys(edges.nodes).tolist()])
        truth += quality.is_causal(graph, edges.nodes).tolist()
        pooled += score.tolist()
        kept = np.vstack([quality.top_masks(edges, score, rng), np.ones(len(edges), bool)])
        labels = inference.method.encoder(edges.batch, edges.mask(kept))[:, 0].argmax(1)
        same.append((labels[:-1] == labels[-1]).numpy())
    if graph.causal_edges is not None:
        return {"edge AUC": roc_auc_score(truth, pooled)}
    rates = np.mean(same, 0)
    return {"hold": rates[HOLD_AT], "flip": 1 - rates[len(SHARES) + FLIP_AT]}


def compare(spec: Spec, count: int) -> dict[str, dict]:
    graph = load_dataset(spec.dataset)
    bundle = fit(spec, graph)
    spec = bundle.spec
    predictor, method = Predictor(bundle, graph), make_method(spec, graph).eval()
    method.load_state_dict(bundle.weights)
    inference = Inference(method, make_loader(spec, graph))

    def pick(part: str, count: int) -> np.ndarray:
        rows = rows_in(bundle.split, part)
        if graph.causal_edges is None:
            return quality.at_most(quality.with_enough_edges(inference, rows), count)
        return quality.at_most(quality.with_ground_truth(graph, rows), count)

    torch.manual_seed(spec.seeds[0])
    train, test = pick("train", PG_NODES), pick("test", count).tolist()
    explainers = {
        "gcensor": ours(predictor),
        "GNNExplainer": theirs(predictor, GNNExplainer(), train),
        "PGExplainer": theirs(predictor, PGExplainer(PG_EPOCHS), train),
    }
    figures = {}
    for name, explain in explainers.items():
        explain(test[0])  # warm up
        answers = {node: explain(node) for node in test}
        scores = {node: found for node, (found, _) in answers.items()}
        figures[name] = judge(inference, scores, np.random.default_rng(0))
        figures[name]["ms"] = 1000 * statistics.fmean(seconds for _, seconds in answers.values())
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", metavar="SPEC.yaml[:DATASET]")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--nodes", type=int, default=50, help="at most, for each seed")
    args = parser.parse_args()
    torch.set_num_threads(1)

    columns = ["edge AUC", "hold", "flip", "ms"]
    print(f"| Graph | Explainer | {' | '.join(columns)} |\n{'|---' * 6}|")
    for path, _, dataset in (entry.partition(":") for entry in args.specs):
        spec = Spec.parse(yaml.safe_load(Path(path).read_text()) | {"grid": {}})
        # PyG's explainers can see only a model that predicts on the raw graph, and reads no label.
        on_raw = {"method.predict_on": "raw", "inputs.labels": False}
        spec = spec.with_values({"dataset": dataset or spec.dataset} | on_raw)
        runs = [compare(spec.with_values({"seeds": [seed]}), args.nodes) for seed in args.seeds]
        for name, first in runs[0].items():
            means = {key: statistics.fmean(run[name][key] for run in runs) for key in first}
            cells = [f"{means[c]:.{0 if c == 'ms' else 3}f}" if c in means else "" for c in columns]
            print(f"| {spec.dataset} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
