"""Measuring a model's explanations on held-out nodes."""

from collections import defaultdict

import numpy as np

from gcensor_core.answers.quality import SHARES, EdgeAuc, Faithfulness, HoldAndFlip, ScorerHealth
from gcensor_core.answers.rounding import rounded
from gcensor_core.data.graph import Graph
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.evaluation.metrics import roc_auc
from gcensor_core.explain.effects import edge_effects
from gcensor_core.inference.inference import THRESHOLD, Inference
from gcensor_core.inference.masks import under_masks

MIN_EDGES = 4
SAMPLE_EDGES = 2**25  # a sample stops growing once its ego-graphs hold this many directed edges
SAMPLE_STEP = 100  # nodes by which it grows


def at_most(nodes: np.ndarray, count: int | None) -> np.ndarray:
    """A fixed sample, so that reports repeat."""
    return np.sort(np.random.default_rng(0).permutation(nodes)[:count])


def in_turns(nodes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The first node of each class, then the second of each, and so on. `labels` is the graph's."""
    y = labels[nodes]
    by_class = np.argsort(y, kind="stable")
    turn = np.arange(len(y)) - np.searchsorted(y[by_class], y[by_class])
    return nodes[by_class[np.argsort(turn, kind="stable")]]


def sample_nodes(inference: Inference, nodes: np.ndarray, count: int | None) -> np.ndarray:
    """`at_most`, but fewer where ego-graphs are very large. A `count` of None takes all."""
    loader = inference.loader
    if count is not None and min(count, len(nodes)) * loader.most_edges > SAMPLE_EDGES:
        drawn, total = np.random.default_rng(0).permutation(nodes)[:count], 0
        for start in range(0, len(drawn), SAMPLE_STEP):
            total += loader.edge_counts(drawn[start : start + SAMPLE_STEP]).sum()
            if total >= SAMPLE_EDGES:
                return np.sort(drawn[: start + SAMPLE_STEP])
    return at_most(nodes, count)


def scorer_health(inference: Inference, nodes: np.ndarray, collapsed: bool) -> ScorerHealth | None:
    hops, own = inference.loader.hops, []
    positive, total = np.zeros((2, hops))
    for edges in inference.ego_graphs(nodes):
        if (theta := inference.edge_probabilities(edges)) is None:
            return None
        positive += np.bincount(edges.hop - 1, theta >= THRESHOLD, hops)
        total += np.bincount(edges.hop - 1, minlength=hops)
        own.append(theta[edges.hop == 1])
    kept = [float(positive[hop] / total[hop]) if total[hop] else None for hop in range(hops)]
    spread = 0 if kept[0] is None else float(np.concatenate(own).std())
    return ScorerHealth(kept=kept, spread=spread, collapsed=collapsed)


def with_enough_edges(inference: Inference, nodes: np.ndarray) -> np.ndarray:
    degree, fanout = np.diff(inference.loader.graph.indptr)[nodes], inference.loader.fanout
    return nodes[(degree if fanout is None else np.minimum(degree, fanout)) >= MIN_EDGES]


def faithfulness(inference: Inference, nodes: np.ndarray) -> Faithfulness | None:
    """Keep or remove the top of each node's own edges, by hard masks on the served view."""
    if not len(nodes):
        return None
    encoder, rng = inference.method.encoder, np.random.default_rng(0)
    outcomes = defaultdict(list)
    for edges in inference.ego_graphs(nodes):
        theta, served, gradient, whole = inference.rank(edges)
        rankings = {"probability": theta, "gradient": gradient, "random": rng.random(len(edges))}
        for name, score in rankings.items():
            if score is not None:
                after = under_masks(encoder, edges, served & top_masks(edges, score, rng))
                held = encoder.labels(after) == encoder.labels(whole)
                outcomes[name].append(held.cpu().numpy())
    curves = {}
    for name, same in outcomes.items():
        kept, removed = np.hstack(same).mean(1).reshape(2, -1)
        curves[name] = HoldAndFlip(hold=kept.tolist(), flip=(1 - removed).tolist())
    return Faithfulness(nodes=len(nodes), shares=list(SHARES), rankings=curves)


def top_masks(edges: UndirectedEdges, score: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[2 * shares, edges]: only each top share of the own edges, then all but it.

    Ties are broken at random, because row numbers can give a benchmark's answer away.
    """
    own = np.flatnonzero(edges.hop == 1)
    own = own[np.lexsort((rng.random(len(own)), -score[own], edges.ego[own]))]
    ego = edges.ego[own]
    place, degree = np.arange(len(own)) - np.searchsorted(ego, ego), np.bincount(ego)[ego]
    top = place < np.maximum(1, np.outer(SHARES, degree).astype(int))
    masks = np.ones((2 * len(SHARES), len(edges)), bool)
    masks[:, own] = np.vstack([top, ~top])
    return masks


def with_ground_truth(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    return nodes[:0] if graph.causal_edges is None else nodes[np.isin(nodes, graph.causal_edges)]


def is_causal(graph: Graph, ends: np.ndarray) -> np.ndarray:
    truth = np.empty((2, 0), np.int64) if graph.causal_edges is None else graph.causal_edges
    return np.isin(graph.edge_keys(ends), graph.edge_keys(truth))


def edge_auc(inference: Inference, nodes: np.ndarray) -> EdgeAuc | None:
    graph, truth, scores = inference.loader.graph, [], defaultdict(list)
    degree = np.diff(graph.indptr)
    for edges in inference.ego_graphs(nodes):
        ranking = inference.rank(edges)
        theta, effect = ranking.probability, edge_effects(inference, edges, ranking).effect
        truth.append(is_causal(graph, edges.nodes))
        scores["effect"].append(np.abs(rounded(effect)))
        scores["low_degree"].append(-degree[edges.nodes].sum(0))
        scores["nearness"].append(-edges.hop)
        if theta is not None:
            scores["probability"].append(theta)
    if not truth or len(np.unique(causal := np.hstack(truth))) < 2:
        return None
    areas = {name: roc_auc(causal, np.hstack(found)) for name, found in scores.items()}
    return EdgeAuc.model_validate({"nodes": len(nodes), "probability": None} | areas)
