"""Whether the graph helped: what the same split gives without it."""

from contextlib import suppress

import numpy as np
import torch

from gcensor_core.base.errors import DivergedError
from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import rows_in
from gcensor_core.evaluation.metrics import Metrics, score
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.predictor import Predictor
from gcensor_core.training.loop import fit


def baselines(
    bundle: Bundle, graph: Graph, device: torch.device | str = "cpu"
) -> dict[str, Metrics]:
    """The test metrics of `majority`, which answers with the training nodes' class shares, and of
    `features_only`: an `mlp`, or for a probe `raw_features`, with the bundle's split and settings.
    """
    train, test = (graph.y[rows_in(bundle.split, part)] for part in ("train", "test"))
    counts = np.bincount(train, minlength=len(graph.classes)) + 0.5  # no class is impossible
    shares = np.tile(np.log(counts / counts.sum()), (len(test), 1))
    found = {"majority": score(shares, test, graph.classes)}
    with suppress(DivergedError):  # settings that suit the model need not suit the MLP
        name = "raw_features" if bundle.spec.method.probing else "mlp"
        if bundle.spec.method.name != name:
            bundle = fit(bundle.spec.with_values({"method.name": name}), graph, device=device)
        found["features_only"] = Predictor(bundle, graph).evaluate("test")
    return found
