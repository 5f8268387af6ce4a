"""The settings that a spec leaves to gcensor, chosen from the graph and its training labels."""

from typing import Any

import numpy as np

from gcensor_core.data.graph import Graph
from gcensor_core.spec.spec import Spec


def choose(spec: Spec, graph: Graph, train: np.ndarray | None) -> dict[str, Any]:
    """Dotted settings, stated or not. `train` has the training rows, if they are known yet."""
    chosen: dict[str, Any] = {"train.monitor": _monitor(graph, train)}
    return chosen


def _monitor(graph: Graph, train: np.ndarray | None) -> str:
    """Accuracy hardly moves when a model misses a rare class, and average precision does."""
    if train is None:
        return "pr_auc" if len(graph.classes) == 2 else "accuracy"
    counts = np.bincount(graph.y[train], minlength=len(graph.classes))
    present = np.flatnonzero(counts)
    rarest = present[counts[present].argmin()]
    share = counts[rarest] / len(train)
    if len(present) == 2:
        return f"pr_auc/{graph.classes[rarest]}" if share < 1 / 3 else "accuracy"
    return "pr_auc" if share < 1 / (4 * len(present)) else "accuracy"
