"""A small set of edges whose removal changes a node's label.

Masks propose the set, since many of them fit in one pass. A real prediction then has the last word.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.answers.rounding import rounded
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.effects import EXACT_BUDGET, pass_costs
from gcensor_core.inference.gradients import mask_gradient
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.masks import under_masks
from gcensor_core.nn.classifier import Classifier, log_odds

MOST_EDGES = 32  # in a counterfactual
CANDIDATES = 32  # edges that are tried alone at each step
STEPS = 3  # each removes the best edge, and then ranks the others again
PROPOSALS = 3  # a model that scores its edges again may not bear out the first
LENGTHS = np.array([2, 3, 4, 6, 8, 12, 16, 24, 32])  # of the runs of best edges that are tried


class Removal(NamedTuple):
    pairs: np.ndarray  # [2, edges] the far and the near end
    scores: Tensor  # [1, classes] the log-probabilities without them


@torch.no_grad()
def find_counterfactual(
    inference: Inference, edges: UndirectedEdges, served: np.ndarray, label: Tensor
) -> Removal | None:
    """Leaving out any one of its edges would keep `label`."""
    encoder, ego = inference.method.encoder, edges.batch.egos
    most = min(MOST_EDGES, max(1, EXACT_BUDGET // max(1, 2 * int(pass_costs(inference, edges)[0]))))
    removed = np.zeros((2, 0), np.int64)
    for _ in range(PROPOSALS):
        proposed = _propose(encoder, edges, served, label, most - removed.shape[1])
        if proposed is None:
            return None
        removed = np.hstack([removed, edges.nodes[:, proposed]])
        changed = Inference(inference.method, inference.loader.without(removed))
        if encoder.labels(scores := changed.predict(ego)) != label:
            return _pruned(inference, ego, label, Removal(removed, scores))
        [edges] = changed.ego_graphs(ego)
        served = changed.served_edges(edges, changed.edge_probabilities(edges))
    return None


def _propose(
    encoder: Classifier, edges: UndirectedEdges, served: np.ndarray, label: Tensor, most: int
) -> list[int] | None:
    """The fewest edges found, and at most `most`, whose masking changes the label."""
    kept, taken, best = served.copy(), list[int](), None

    def attempt(sets: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds without each set as well, and whether the label has changed."""
        masks = np.tile(kept, (len(sets), 1))
        for mask, chosen in zip(masks, sets, strict=True):
            mask[chosen] = False
        scores = under_masks(encoder, edges, masks)
        changed = encoder.labels(scores[:, 0]) != label
        return rounded(log_odds(scores, label)[:, 0].numpy()), changed.numpy()

    for _ in range(STEPS):
        room = (most if best is None else len(best) - 1) - len(taken)
        if room < 1 or not len(tried := _candidates(encoder, edges, kept, label, most)):
            break
        left, changed = attempt([[edge] for edge in tried.tolist()])
        if changed.any():  # a reader would rather hear of the node's own edge
            return [*taken, int(tried[np.lexsort((left, edges.hop[tried], ~changed))[0]])]
        ranked = tried[np.argsort(left, kind="stable")]
        runs = {
            tuple(ranking[:length].tolist()): None
            for length in np.unique(LENGTHS.clip(max=room))
            for ranking in (ranked[edges.hop[ranked] == 1], ranked)
        }
        if sets := sorted((list(run) for run in runs if len(run) > 1), key=len):
            changed = attempt(sets)[1]
            best = taken + sets[changed.argmax()] if changed.any() else best
        taken.append(int(ranked[0]))
        kept[ranked[0]] = False
    return best


def _candidates(
    encoder: Classifier, edges: UndirectedEdges, kept: np.ndarray, label: Tensor, most: int
) -> np.ndarray:
    """The own edges with the largest estimated effects, and then the largest farther out."""
    live = np.flatnonzero(edges.connected(kept))
    if len(live) <= min(CANDIDATES, most):
        return live
    estimate = rounded(mask_gradient(encoder, edges, kept[None], label).values[0])
    live = live[np.argsort(-estimate[live], kind="stable")]
    own, far = live[edges.hop[live] == 1][:most], live[edges.hop[live] > 1]
    count = min(CANDIDATES, most)
    return np.concatenate([own, far[: max(count - len(own), count // 4)]])


def _pruned(inference: Inference, ego: np.ndarray, label: Tensor, found: Removal) -> Removal:
    """Put edges back, the last proposed first, until every one that is left is needed."""
    encoder, needed = inference.method.encoder, 0
    while needed < found.pairs.shape[1] > 1:
        pairs = np.delete(found.pairs, -1 - needed, 1)
        scores = Inference(inference.method, inference.loader.without(pairs)).predict(ego)
        if encoder.labels(scores) == label:
            needed += 1
        else:
            found, needed = Removal(pairs, scores), 0
    return found
