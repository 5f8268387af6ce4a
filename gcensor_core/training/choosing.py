"""The settings that a spec leaves to gcensor, chosen from the graph and its training labels."""

import math
from typing import Any, NamedTuple

import numpy as np

from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.splits import SplitConfig
from gcensor_core.explain.quality import at_most
from gcensor_core.methods import METHODS
from gcensor_core.methods.gcensor import GcensorConfig
from gcensor_core.spec.spec import Spec

WIDE = 100  # features, from which a model can learn its training nodes by heart
NODES_PER_FEATURE = 10  # training nodes, from which it no longer can
FEW_LABELS = 0.15  # of all nodes
NORM_FROM = 500  # training nodes; with fewer, a norm only makes a model overfit sooner
SAMPLE = 5000  # training nodes, on which a table's features are counted
MOST_VISITS = 400_000  # to training nodes, over all epochs


class Facts(NamedTuple):
    """All that the choice goes by. It holds nothing about validation or test labels."""

    nodes: int
    training_nodes: int
    features: int
    monitor: str


def describe(graph: Graph, train: np.ndarray | None, split: SplitConfig) -> Facts:
    """`train` has the training rows, if they are known yet."""
    if (rows := train) is None:  # some part of the larger cluster, which has most of the nodes
        labelled = np.flatnonzero(graph.y != UNLABELLED)
        rows = at_most(
            labelled, math.ceil(len(labelled) * 2 / 3 * split.train / (split.train + split.val))
        )
    features = graph.num_features
    if graph.table is not None:
        features = FeatureTransform.fit(graph, at_most(rows, SAMPLE)).width
    return Facts(graph.num_nodes, len(rows), features, _monitor(graph, train))


def choose(spec: Spec, facts: Facts) -> dict[str, Any]:
    """Dotted settings, whether the spec states them or not."""
    chosen: dict[str, Any] = {"train.monitor": facts.monitor}
    if spec.method.probing:  # these keep their papers' settings, unless they would read nothing
        return chosen | {
            "inputs.edges": not facts.features and METHODS[spec.method.name].uses_edges
        }
    if not (spec.inputs.edges or spec.inputs.labels):  # likewise: this is the papers' model
        return chosen

    count = facts.training_nodes
    wide = facts.features >= max(WIDE, count / NODES_PER_FEATURE)
    # As in a citation graph. The spec's own defaults are made for that case.
    semi_supervised = wide and count < FEW_LABELS * facts.nodes
    chosen |= {"inputs.edges": True, "inputs.labels": not semi_supervised}
    # Sums change with the number of neighbours, so they must be learnt as they are served.
    if spec.encoder.name in ("sage", "gat"):
        chosen["train.step_fanout"] = 16 if semi_supervised else 12
    if semi_supervised:
        return chosen | {"encoder.layer_norm": _can_norm(spec) and count >= NORM_FROM}
    return chosen | _supervised(spec, count, wide)


def _supervised(spec: Spec, count: int, wide: bool) -> dict[str, Any]:
    """For labels that follow from a few columns, the edges or other labels."""
    batch_size = int(np.clip(2 ** round(math.log2(count / 40)), 32, 256))
    chosen = {
        "encoder.layer_norm": _can_norm(spec),
        "encoder.residual": spec.encoder.first_hidden is None,
        "encoder.dropout": 0.5 if wide else 0.2 if count < 2000 else 0.0,
        "encoder.input_dropout": 0.4 if wide else 0.0,
        "train.average": True,
        "train.batch_size": batch_size,
        "train.lr": 0.003 if wide else 0.005,
        "train.epochs": max(int(np.clip(MOST_VISITS // count, 10, 100)), spec.train.min_epochs),
        "train.patience": int(np.clip(300 * batch_size // count, 5, 20)),
    }
    if isinstance(method := spec.method, GcensorConfig):
        tuned = method.model_fields_set  # a term whose own settings are stated is wanted
        if not tuned & {"pseudo", "confidence"}:
            chosen |= {"method.unlabelled": 0.0}
        # A view changes the counts that such labels follow from, so only the scorer learns from it.
        others_remain = method.prediction and method.rank and method.evidence
        if method.predict_on == "raw" and others_remain and "tau" not in tuned:
            chosen |= {"method.sufficiency": 0.0, "method.beta": 0.0}
    return chosen


def _can_norm(spec: Spec) -> bool:
    """Normalising very few numbers leaves nothing of them."""
    return min(spec.encoder.widths) >= 4


def _monitor(graph: Graph, train: np.ndarray | None) -> str:
    """Accuracy hardly moves when a model misses a rare class, and average precision does."""
    if train is None:
        return "pr_auc"
    counts = np.bincount(graph.y[train], minlength=len(graph.classes))
    present = np.flatnonzero(counts)
    rarest = present[counts[present].argmin()]
    share = counts[rarest] / len(train)
    if len(present) == 2:
        return f"pr_auc/{graph.classes[rarest]}" if share < 1 / 3 else "accuracy"
    return "pr_auc" if share < 1 / (3 * len(present)) else "accuracy"
