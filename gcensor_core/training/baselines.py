"""Whether a graph neural network is worth it: what simpler models score on the same split."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import torch

from gcensor_core.base.errors import DivergedError, InputError
from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import rows_in
from gcensor_core.evaluation.metrics import AREAS, Metrics, score
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.predictor import Predictor
from gcensor_core.training.fitting import fit
from gcensor_core.training.trees import tree_scores

OF_SCORES = ("loss", *AREAS)


def baselines(
    bundle: Bundle,
    graph: Graph,
    device: torch.device | str = "cpu",
    trees: Callable[[Bundle, Graph], np.ndarray] = tree_scores,
) -> dict[str, Metrics]:
    """The test metrics of three rivals, on the bundle's split.

    `majority` answers with the training nodes' class shares. `features_only` is an `mlp`, or for a
    probe `raw_features`, with the bundle's settings. `trees` learn from neighbour aggregates; pass
    a cached `tree_scores` to fit them once for many models.

    The rivals have no operating point. Beside a model that has one, they are given only the
    metrics that do not depend on where a cut lies.
    """
    train, test = (graph.y[rows_in(bundle.split, part)] for part in ("train", "test"))
    counts = np.bincount(train, minlength=len(graph.classes)) + 0.5  # no class is impossible
    shares = np.tile(np.log(counts / counts.sum()), (len(test), 1))
    found = {"majority": score(shares, test, graph.classes)}
    with suppress(DivergedError):  # settings that suit the model need not suit the MLP
        found["features_only"] = (
            _features_only(bundle, graph, device) if _has_features(bundle) else found["majority"]
        )
    with suppress(InputError):  # edge columns too wide to encode, which this model did not read
        weights = np.array(bundle.label_weights) if bundle.label_weights else None
        found["trees"] = score(trees(bundle, graph), test, graph.classes, label_weights=weights)
    if bundle.cut is None:
        return found
    return {
        rival: {name: value for name, value in metrics.items() if name.startswith(OF_SCORES)}
        for rival, metrics in found.items()
    }


def _has_features(bundle: Bundle) -> bool:
    """Without any, the best that an MLP can learn is the class shares."""
    transform = bundle.transform
    return transform is None or transform.arrays is not None or transform.width > 0


def _features_only(bundle: Bundle, graph: Graph, device: torch.device | str) -> Metrics:
    name = "raw_features" if bundle.spec.method.probing else "mlp"
    if bundle.spec.method.name != name:
        spec = bundle.spec.with_values({"method.name": name})
        bundle = fit(spec.model_copy(update={"decision": None}), graph, device=device)
    return Predictor(bundle, graph, device=device).evaluate("test")
