"""The settings that a spec leaves to gcensor, chosen from the graph and its training labels."""

import math
from typing import Any, NamedTuple

import numpy as np

from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import SplitConfig, rows_in
from gcensor_core.explain.quality import at_most
from gcensor_core.methods import METHODS
from gcensor_core.methods.gcensor.config import SELF_TRAINING, GcensorConfig, Scorer
from gcensor_core.spec.spec import Spec
from gcensor_core.training.shapes import shape_gives_labels

WIDE = 100  # features, from which a model can learn its training nodes by heart
NODES_PER_FEATURE = 10  # training nodes, from which it no longer can
FEW_LABELS = 0.15  # of all nodes
NORM_FROM = 500  # training nodes; with fewer, a norm only makes a model overfit sooner
FEW_NODES = 2000  # to train on; under that, a model needs dropout and gets few steps
SAMPLE = 5000  # training nodes, on which a table's features are counted
MOST_VISITS = 400_000  # to training nodes, over all epochs
GATE_STEPS, SMALL_BATCH = 200, 64
SMALL_AND_EXACT = {
    "encoder.dropout": 0.0,
    "train.step_fanout": None,
    "train.batch_size": SMALL_BATCH,
    "train.lr": 0.01,
}


class Facts(NamedTuple):
    """All that the choice goes by. It holds nothing about validation or test labels."""

    nodes: int
    training_nodes: int
    features: int
    monitor: str
    shaped: bool = False  # whether the pattern of edges around a node all but gives its label


def is_wide(features: int, training_nodes: int) -> bool:
    return features >= max(WIDE, training_nodes / NODES_PER_FEATURE)


def describe(graph: Graph, parts: np.ndarray | None, split: SplitConfig) -> Facts:
    """`parts` is the split, if it has been drawn yet."""
    train = None if parts is None else rows_in(parts, "train")
    if (rows := train) is None:  # some part of the larger cluster, which has most of the nodes
        labelled = np.flatnonzero(graph.y != UNLABELLED)
        rows = at_most(
            labelled, math.ceil(len(labelled) * 2 / 3 * split.train / (split.train + split.val))
        )
    features = graph.num_features
    if graph.table is not None:
        features = FeatureTransform.fit(graph, at_most(rows, SAMPLE)).width
    shaped = False
    if parts is not None and features < WIDE:
        seen, seen_parts = as_of("train", graph, split, parts)
        shaped = shape_gives_labels(seen, rows_in(seen_parts, "train"))
    return Facts(graph.num_nodes, len(rows), features, _monitor(graph, train), shaped)


def choose(spec: Spec, facts: Facts) -> dict[str, Any]:
    """Dotted settings, whether the spec states them or not."""
    chosen: dict[str, Any] = {"train.monitor": facts.monitor}
    if spec.method.probing:  # these keep their papers' settings, unless they would read nothing
        return chosen | {
            "inputs.edges": not facts.features and METHODS[spec.method.name].uses_edges
        }
    if (scorer := _scorer(spec, facts)) is not None:
        chosen["method.scorer"] = scorer
    if not (spec.inputs.edges or spec.inputs.labels):  # likewise: this is the papers' model
        return chosen

    count = facts.training_nodes
    wide = is_wide(facts.features, count)
    # As in a citation graph. The spec's own defaults are made for that case.
    semi_supervised = wide and count < FEW_LABELS * facts.nodes
    # Where shape gives the labels, a neighbour's label is only a sign of the shape.
    labels = not (semi_supervised or facts.shaped or scorer in ("learned", "agreement"))
    chosen |= {"inputs.edges": True, "inputs.labels": labels}
    # Sums change with the number of neighbours, so they must be learnt as they are served.
    if spec.encoder.name in ("sage", "gat"):
        chosen["train.step_fanout"] = 16 if semi_supervised else 12
    if semi_supervised:
        return chosen | {"encoder.layer_norm": _can_norm(spec) and count >= NORM_FROM}
    chosen |= _supervised(spec, count, wide)
    if scorer == "gate":
        return chosen | _gated(spec, count)
    # A view changes the counts that such labels follow from.
    if scorer is not None and not spec.method.model_fields_set & SELF_TRAINING:
        chosen["method.unlabelled"] = 0.0
    return chosen | (_shaped(spec, count) if facts.shaped else {})


def _scorer(spec: Spec, facts: Facts) -> Scorer | None:
    """A race may yet put `gate` in the place of `effect`."""
    if not isinstance(method := spec.method, GcensorConfig):
        return None
    reads_labels = "labels" in spec.inputs.model_fields_set and spec.inputs.labels
    return method.implied_scorer or ("agreement" if facts.shaped and not reads_labels else "effect")


def _supervised(spec: Spec, count: int, wide: bool) -> dict[str, Any]:
    """For labels that follow from a few columns, the edges or other labels."""
    batch_size, few = _batch_size(count, wide), count < FEW_NODES
    return {
        "encoder.layer_norm": _can_norm(spec),
        "encoder.residual": spec.encoder.first_hidden is None,
        "encoder.dropout": 0.5 if wide else 0.2 if few else 0.0,
        "encoder.input_dropout": 0.4 if wide else 0.0,
        "train.average": True,
        "train.batch_size": batch_size,
        "train.lr": 0.003 if wide else 0.01 if few else 0.005,
        "train.epochs": _epochs(spec, count, 100),
        "train.patience": int(np.clip(300 * batch_size // count, 5, 20)),
    }


def _batch_size(count: int, wide: bool) -> int:
    """With few features, a step on 128 egos costs little more than one on 32."""
    size = count / 40 if wide else max(count / 40, min(count / 4, 128))
    return int(np.clip(2 ** round(math.log2(size)), 32, 256))


def _gated(spec: Spec, count: int) -> dict[str, Any]:
    """A gate must meet every edge that it will be asked about, and takes some steps to settle."""
    settling = min(math.ceil(GATE_STEPS * SMALL_BATCH / count), spec.train.epochs)
    return SMALL_AND_EXACT | {
        "encoder.layers": spec.encoder.layers,
        "train.min_epochs": settling,
        "train.epochs": max(settling, _epochs(spec, count, 100)),
        "train.patience": int(np.clip(300 * SMALL_BATCH // count, 5, 20)),
    }


def _shaped(spec: Spec, count: int) -> dict[str, Any]:
    """Patterns span several hops, and are learnt only after a long time without progress."""
    epochs = _epochs(spec, count, 200)
    patience = max(5, epochs // 4)
    return SMALL_AND_EXACT | {
        "encoder.layers": 3,
        "train.epochs": epochs,
        "train.patience": patience,
    }


def _epochs(spec: Spec, count: int, most: int) -> int:
    return max(int(np.clip(MOST_VISITS // count, 10, most)), spec.train.min_epochs)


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
