"""Which classes go together in a graph, by a model's beliefs."""

import numpy as np

from gcensor_core.inference.inference import Inference
from gcensor_core.nn.evidence import affinity_of, class_affinity

WALKS = 2**14


def believed_affinity(inference: Inference) -> np.ndarray:
    """`class_affinity`. On a large graph, random walks estimate it."""
    graph, hops = inference.loader.graph, inference.loader.hops
    if inference.scores_all_nodes:
        beliefs = inference.beliefs(np.arange(graph.num_nodes))[:, 0].cpu().numpy()
        return class_affinity(graph, beliefs, hops)
    rng = np.random.default_rng(0)
    walks = np.tile(rng.integers(graph.num_nodes, size=WALKS), (1 + hops, 1))
    joined = graph.degrees(walks[0]) > 0
    for hop in range(hops):
        here = walks[hop, joined]
        walks[hop + 1, joined] = graph.indices[
            graph.indptr[here] + rng.integers(graph.degrees(here))
        ]
    nodes, places = np.unique(walks, return_inverse=True)
    beliefs = inference.beliefs(nodes)[:, 0].cpu().numpy()[places]
    return affinity_of(beliefs[0], beliefs[1:].sum(0) * joined[:, None])
