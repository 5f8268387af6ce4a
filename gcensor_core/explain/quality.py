"""Measuring a model's explanations on held-out nodes."""

from collections import defaultdict

import numpy as np

from gcensor_core.answers.quality import SHARES, EdgeAuc, Faithfulness, HoldAndFlip, ScorerHealth
from gcensor_core.answers.rounding import rounded
from gcensor_core.data.graph import Graph
from gcensor_core.ego.edges import UndirectedEdges, places
from gcensor_core.evaluation.metrics import roc_auc
from gcensor_core.explain.effects import edge_effects
from gcensor_core.inference.inference import THRESHOLD, Inference, Ranking
from gcensor_core.inference.own_edges import under_own_masks
from gcensor_core.inference.support import PATH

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
    return _first(inference, np.random.default_rng(0).permutation(nodes), count)


def _first(inference: Inference, drawn: np.ndarray, count: int | None) -> np.ndarray:
    loader, drawn, total = inference.loader, drawn[:count], 0
    if count is not None and len(drawn) * loader.most_edges > SAMPLE_EDGES:
        for start in range(0, len(drawn), SAMPLE_STEP):
            total += loader.edge_counts(drawn[start : start + SAMPLE_STEP]).sum()
            if total >= SAMPLE_EDGES:
                return np.sort(drawn[: start + SAMPLE_STEP])
    return np.sort(drawn)


def with_enough_edges(inference: Inference, nodes: np.ndarray) -> np.ndarray:
    loader = inference.loader
    return nodes[loader.graph.degrees(nodes).clip(0, loader.fanout) >= MIN_EDGES]


def health_and_faithfulness(
    inference: Inference, nodes: np.ndarray, count: int | None, collapsed: bool
) -> tuple[ScorerHealth | None, Faithfulness | None]:
    """Each on a sample of at most `count` nodes. A node that is in both is ranked once."""
    drawn, rng = np.random.default_rng(0).permutation(nodes), np.random.default_rng(0)
    counted = _first(inference, drawn, count)
    tested = _first(inference, with_enough_edges(inference, drawn), count)
    sizes, own, outcomes = np.zeros((2, inference.loader.hops)), [], defaultdict(list)

    def count_kept(edges: UndirectedEdges, theta: np.ndarray) -> None:
        chosen = np.isin(edges.batch.egos, counted)[edges.ego]
        for total, flags in zip(sizes, (chosen & (theta >= THRESHOLD), chosen), strict=True):
            total += np.bincount(edges.hop - 1, flags, len(total))
        own.append(theta[chosen & (edges.hop == 1)])

    for edges in inference.ego_graphs_for(tested, len(PATH)):
        ranking = inference.rank(edges)
        if ranking.probability is not None:
            count_kept(edges, ranking.probability)
        for name, same in _labels_held(inference, edges, ranking, rng).items():
            outcomes[name].append(same)
    for edges in inference.ego_graphs_for(np.setdiff1d(counted, tested), len(PATH)):
        if (theta := inference.edge_probabilities(edges)) is None:
            break
        count_kept(edges, theta)
    health = _health(sizes, np.concatenate(own), collapsed) if own else None
    return health, _faithfulness(outcomes, len(tested)) if len(tested) else None


def _health(sizes: np.ndarray, own: np.ndarray, collapsed: bool) -> ScorerHealth:
    """`sizes` [2, hops] counts the positive and all edges. `own` are probabilities."""
    kept = [positive / total if total else None for positive, total in sizes.T.tolist()]
    return ScorerHealth(kept=kept, spread=float(own.std()) if len(own) else 0, collapsed=collapsed)


def _labels_held(
    inference: Inference, edges: UndirectedEdges, ranking: Ranking, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """By ranking, [2 * shares, egos]: whether the label stays under each of `top_masks`."""
    encoder, scores = inference.method.encoder, {}
    if ranking.probability is not None:
        scores["probability"] = ranking.probability
    scores |= {"gradient": ranking.estimate, "random": rng.random(len(edges))}
    kept = np.vstack([top_masks(edges, score, rng)[:, edges.own] for score in scores.values()])
    after = under_own_masks(inference, edges, ranking.served, kept)
    held = (encoder.labels(after) == encoder.labels(ranking.predictions)).cpu().numpy()
    return dict(zip(scores, np.split(held, len(scores)), strict=True))


def _faithfulness(outcomes: dict[str, list[np.ndarray]], nodes: int) -> Faithfulness:
    curves = {}
    for name, same in outcomes.items():
        kept, removed = np.hstack(same).mean(1).reshape(2, -1)
        curves[name] = HoldAndFlip(hold=kept.tolist(), flip=(1 - removed).tolist())
    return Faithfulness(nodes=nodes, shares=list(SHARES), rankings=curves)


def top_masks(edges: UndirectedEdges, score: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[2 * shares, edges]: only each top share of the own edges, then all but it.

    Ties are broken at random, because row numbers can give a benchmark's answer away.
    """
    own = edges.own
    own = own[np.lexsort((rng.random(len(own)), -score[own], edges.ego[own]))]
    ego = edges.ego[own]
    top = places(ego) < np.maximum(1, np.outer(SHARES, np.bincount(ego)[ego]).astype(int))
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
