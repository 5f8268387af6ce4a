"""The edges that explanations list first, for many nodes at once."""

from collections.abc import Iterator

import numpy as np

from gcensor_core.answers.rounding import rounded
from gcensor_core.ego.edges import UndirectedEdges, places
from gcensor_core.explain.effects import edge_effects
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.support import PATH


def top_edges(inference: Inference, nodes: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Columns with a line for each listed edge, node by node. Nodes are rows of the graph."""
    parts = list(_by_batch(inference, nodes, count))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _by_batch(
    inference: Inference, nodes: np.ndarray, count: int
) -> Iterator[dict[str, np.ndarray]]:
    for edges in inference.ego_graphs_for(nodes, 2 * len(PATH)):
        ranking = inference.rank(edges)
        probability = ranking.probability
        wanted = _within_reach(edges, probability, count)
        effects = edge_effects(inference, edges, ranking, wanted=wanted)
        effect, listed = rounded(effects.effect), np.flatnonzero(wanted)
        keys = [-effect] if probability is None else [-effect, -probability]
        listed = listed[np.lexsort([key[listed] for key in (*keys, edges.ego)])]
        place = places(edges.ego[listed])
        listed, place = listed[place < count], place[place < count]
        source, target = edges.nodes[:, listed]
        yield {
            "node": edges.batch.egos[edges.ego[listed]],
            "rank": place + 1,
            "source": source,
            "target": target,
            "hop": edges.hop[listed],
            "probability": np.full(len(listed), np.nan)
            if probability is None
            else probability[listed],
            "effect": effect[listed],
            "effect_exact": effects.exact[listed],
        }


def _within_reach(edges: UndirectedEdges, probability: np.ndarray | None, count: int) -> np.ndarray:
    """Flags on each ego's `count` most probable edges, and on any that tie with the last."""
    if probability is None:
        return np.ones(len(edges), bool)
    # A rounded probability has 32 bits, which sort as it does. So one sort orders by both keys.
    key = (edges.ego << 32) - probability.astype(np.float32).view(np.int32)
    ends = np.bincount(edges.ego).cumsum()
    last = np.minimum(np.append(0, ends[:-1]) + count, ends) - 1
    return key <= np.sort(key)[last[edges.ego]]
