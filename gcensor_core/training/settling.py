"""Checking a spec against a graph, and filling in whatever it leaves open."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gcensor_core.base.config import flatten
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.splits import (
    SplitConfig,
    check_split,
    make_split,
    require_labels,
    rows_in,
    settle_split,
)
from gcensor_core.evaluation.metrics import class_of
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.sources.catalog import BUILT_IN
from gcensor_core.spec.search import Space
from gcensor_core.spec.spec import Spec
from gcensor_core.spec.stored import FORMAT_1
from gcensor_core.training.choosing import choose, describe

# The choice of other settings depends on these, which a race chose or whose defaults have changed.
CARRIED = {*FORMAT_1, "split.kind", "encoder.layers"}
OWN_DATA_SHARES = {"train": 0.6, "val": 0.2}  # the papers' 10/10/80 would waste a user's labels


def settle(
    spec: Spec,
    graph: Graph,
    searched: Space | None = None,
    earlier: Mapping[str, Any] | None = None,
) -> tuple[Spec, dict[str, Any]]:
    """The spec with its split and its open settings filled in, and those settings.

    A setting is open unless it is stated or `searched`. `earlier` settings, from a checkpoint or
    a race, are kept in place of a new choice.
    """
    earlier, stated = earlier or {}, flatten(spec.model_dump(exclude_unset=True))
    carried = earlier.keys() & CARRIED - stated.keys()
    spec = spec.with_values({key: earlier[key] for key in carried})
    split = checked_split(spec, graph)
    spec = spec.model_copy(update={"split": split})
    # Clustering takes minutes, which a job's submission cannot wait for.
    parts = None if split.kind == "cluster" else make_split(split, graph, spec.seeds[0])
    train = None if parts is None else rows_in(parts, "train")
    if train is not None and len(found := np.unique(graph.y[train])) == 1:
        cause = f"Every training node has the class {graph.classes[found[0]]!r}."
        raise InputError("split", f"{cause} Train on more nodes, or use another kind of split.")

    # What a search varies must suit every choice, and must not be a reason for one.
    facts, searched = describe(graph, parts, split), searched or {}
    trials = [{key: value} for key, draws in searched.items() for value in draws.probes()]
    variants = [choose(spec.with_values(values), facts) for values in trials]
    wanted = {
        key: earlier.get(key, value)
        for key, value in choose(spec, facts).items()
        if key not in stated
        and not any(f"{key}.".startswith(f"{other}.") for other in searched)
        and all(variant.get(key) == value for variant in variants)
    }
    chosen = wanted
    if not _suits(spec, wanted, trials):
        chosen = {}
        for key, value in wanted.items():  # whichever conflicts with a stated setting gives way
            chosen |= {key: value} if _suits(spec, chosen | {key: value}, trials) else {}
    return _without_leak(spec.with_values(chosen)), chosen


def _without_leak(spec: Spec) -> Spec:
    method = spec.method
    if isinstance(method, GcensorConfig) and method.reads_predictions and spec.inputs.labels:
        raise InputError(
            "inputs.labels",
            f"The scorer {method.scorer!r} reads the neighbours' predictions, which would carry a "
            "node's own label back to it. Set this false, or use another method.scorer.",
        )
    return spec


def _suits(spec: Spec, values: dict[str, Any], trials: list[dict[str, Any]]) -> bool:
    try:
        for trial in trials or [{}]:
            spec.with_values(values | trial)
    except InputError:
        return False
    return True


def checked_split(spec: Spec, graph: Graph) -> SplitConfig:
    """The split's full settings, if the spec suits the graph."""
    require_labels(graph)
    if len(np.unique(graph.y[graph.y != UNLABELLED])) < 2:
        cure = "Training needs labels of two or more. If -1 is a class, number the classes from 0."
        raise InputError("dataset", f"It has only one class. {cure}")
    weights = spec.train.class_weights
    for label in weights if isinstance(weights, dict) else ():
        require_class("train.class_weights", label, graph)
    require_class("train.monitor", class_of(spec.train.monitor), graph)

    config = spec.split or SplitConfig()
    states_shares = bool(config.model_fields_set & OWN_DATA_SHARES.keys())
    if "kind" not in config.model_fields_set:  # stated shares ask for a new split
        own = graph.split is not None and not states_shares
        config = config.model_copy(update={"kind": "given" if own else "random"})
    if spec.dataset not in BUILT_IN and not states_shares:
        config = config.model_copy(update=OWN_DATA_SHARES)
    if config.kind == "time" and spec.method.transductive:
        raise InputError(
            "split.kind",
            f"{spec.method.name} cannot score nodes that it was not trained on, and a time split "
            "hides the later ones. Use another kind or another method.",
        )
    config = settle_split(config, graph, spec.seeds)
    check_split(config, graph, spec.seeds[0])
    return config


def require_class(field: str, label: str | None, graph: Graph) -> None:
    if label is not None and label not in graph.classes:
        raise InputError(field, f"There is no class {label!r}. {suggest(label, graph.classes)}")
