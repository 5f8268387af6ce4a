"""Which labelled nodes train, validate and test."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.random import default_rng
from pydantic import Field, field_validator, model_validator

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.data.algorithms.clusters import smaller_cluster
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import NO_PART, PARTS
from gcensor_core.data.stratified import shuffled, stratified_parts


class SplitConfig(Config):
    kind: Literal["random", "given", "cluster", "degree", "time"] = "random"
    """`given` is the dataset's own split, and the default where it has one and no share is stated.
    `cluster` tests on the smaller of two clusters of a node2vec embedding. `degree` trains on the
    best-connected nodes and tests on the least. `time` trains on the earliest, and hides later
    nodes and edges meanwhile."""
    train: float = Field(0.1, gt=0, lt=1)
    """The share of labelled nodes that train. With neither share stated, your own data gets 0.6."""
    val: float = Field(0.1, gt=0, lt=1)
    """The share that validate; likewise 0.2. The rest are for testing. Under `cluster` only the
    proportion `train : val` counts, in which the whole larger cluster is divided."""
    seed: int | Literal["per_seed"] = 0
    """Under `given`, which of the dataset's stored splits, counted from 0. `per_seed` takes each
    of the spec's seeds in turn, and repeats the search for each."""
    stratify: bool = True
    """Keep the mix of classes alike in the parts that are drawn at random, and draw by node id.
    False shuffles the rows as they come."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind != "cluster" and self.train + self.val >= 1:
            raise InputError("val", "train + val leaves no test nodes. Keep their sum below 1.")
        return self

    @property
    def redrawn(self) -> bool:
        """Whether each of a spec's seeds gets a split of its own."""
        return self.seed == "per_seed" and self.kind != "time"

    @field_validator("seed", mode="before")
    @classmethod
    def _check_seed(cls, seed: object) -> object:
        if seed != "per_seed" and not (isinstance(seed, int) and seed >= 0):
            raise InputError("", "Use a whole number from 0, or 'per_seed'.")
        return seed


def settle_split(config: SplitConfig, graph: Graph, seeds: Sequence[int]) -> SplitConfig:
    """`config` for this graph: not `redrawn` if all of `seeds` would get its one stored split.

    A seed that has no stored split is refused here, before the others have trained.
    """
    if config.kind != "given" or not config.redrawn:
        return config
    _given(config, graph, max(seeds))
    return config.model_copy(update={"seed": 0}) if len(graph.stored_splits) == 1 else config


def require_labels(graph: Graph) -> None:
    if (graph.y == UNLABELLED).all():
        raise InputError(
            "dataset",
            "No node has a label, so there is nothing to train on. Fill in labels or name their "
            "column in label_column, or apply a trained model to this dataset.",
        )


def check_split(config: SplitConfig, graph: Graph, seed: int) -> None:
    """Raise what `make_split` would, as far as that can be told without clustering."""
    if config.kind == "cluster":
        _require_clusterable(graph)
    else:
        make_split(config, graph, seed)


def make_split(config: SplitConfig, graph: Graph, seed: int) -> np.ndarray:
    """Each node's index into PARTS, or NO_PART. `seed` counts only under `per_seed`."""
    require_labels(graph)
    labelled = np.flatnonzero(graph.y != UNLABELLED)
    split = np.full(graph.num_nodes, NO_PART, np.int8)
    seed = seed if config.seed == "per_seed" else config.seed
    cure = "Change the shares `train` and `val`."
    if config.kind == "given":
        split[labelled] = _given(config, graph, seed)[labelled]
        cure = "Give the dataset some, or use the kind 'random'."
    elif config.kind == "time":
        rows, parts = _by_time(config, graph, labelled)
        split[rows] = parts
        cure += " Nodes of the same time stay together, so three distinct times are needed."
    elif config.kind == "cluster":
        larger = _larger_cluster(graph, labelled, seed)
        train = round(len(larger) * config.train / (config.train + config.val))
        split[labelled] = PARTS.index("test")
        rows, parts = _drawn(config, graph, larger, seed, [train, len(larger)])
        split[rows] = parts
    else:
        rows, parts = _drawn(config, graph, labelled, seed, _ends(config, len(labelled)).tolist())
        split[rows] = parts
    for index, part in enumerate(PARTS):
        if not (split == index).any():
            raise InputError(
                "split", f"None of the {len(labelled)} labelled nodes is a {part} node. {cure}"
            )
    return split


def _drawn(
    config: SplitConfig, graph: Graph, rows: np.ndarray, seed: int, ends: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """`rows` shuffled, and their parts. `ends` are the sizes of train, and of train and val."""
    sizes = np.diff(np.minimum([0, *ends, len(rows)], len(rows)))
    order = shuffled(graph, rows, seed) if config.stratify else default_rng(seed).permutation(rows)
    if config.kind == "degree":
        order = order[np.argsort(-graph.degrees(order), kind="stable")]
    elif config.stratify:
        return order, stratified_parts(graph.y[order], sizes)
    return order, np.repeat(range(len(PARTS)), sizes)


def _ends(config: SplitConfig, count: int) -> np.ndarray:
    return np.cumsum([round(share * count) for share in (config.train, config.val)])


def _given(config: SplitConfig, graph: Graph, number: int) -> np.ndarray:
    stored = graph.stored_splits
    if not len(stored):
        raise InputError("split.kind", "This dataset has no split of its own. Use 'random'.")
    if len(stored) == 1 and config.redrawn:
        return stored[0]
    if number >= len(stored):
        held = "one stored split" if len(stored) == 1 else f"{len(stored)} stored splits"
        valid = "0" if len(stored) == 1 else f"0 to {len(stored) - 1}"
        raise InputError(
            "seeds" if config.redrawn else "split.seed",
            f"The seed {number} picks a stored split, and this dataset has {held}. Use {valid}, "
            "or set `kind: random` to draw a new one.",
        )
    return stored[number]


def _require_clusterable(graph: Graph) -> None:
    if not graph.num_edges:
        raise InputError(
            "split.kind", "This dataset has no edges to find clusters by. Use 'random'."
        )
    if (graph.y != UNLABELLED).sum() < len(PARTS):
        raise InputError("split", "Each of the three parts needs a labelled node. Label more.")


def _larger_cluster(graph: Graph, rows: np.ndarray, seed: int) -> np.ndarray:
    """Those of `rows` that are in it."""
    _require_clusterable(graph)
    smaller = smaller_cluster(graph, seed)
    for side, members, needed, use in (
        ("smaller", smaller, 1, "testing needs one"),
        ("larger", ~smaller, 2, "training and validation need one each"),
    ):
        if (found := members[rows].sum()) < needed:
            raise InputError(
                "split",
                f"With the seed {seed}, the {side} cluster has labels on {found} of its "
                f"{members.sum()} nodes, and {use}. Label nodes across the whole graph, or use "
                "another `split.seed` or kind.",
            )
    return rows[~smaller[rows]]


def _by_time(config: SplitConfig, graph: Graph, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a time, and their parts. Each cut falls between two distinct times."""
    if graph.node_times is None or np.isnan(graph.node_times[rows]).all():
        raise InputError(
            "split.kind",
            "This dataset's labelled nodes have no time. Upload it with `time_column`, or use "
            "another kind.",
        )
    rows = rows[~np.isnan(graph.node_times[rows])]
    _, moment, sizes = np.unique(graph.node_times[rows], return_inverse=True, return_counts=True)
    train, val = (np.abs(sizes.cumsum() - end).argmin() for end in _ends(config, len(rows)))
    train = min(train, len(sizes) - 3)  # each part gets at least one of the times
    return rows, np.searchsorted([train, np.clip(val, train + 1, len(sizes) - 2)], moment)


def rows_in(split: np.ndarray, part: str) -> np.ndarray:
    return np.flatnonzero(split == PARTS.index(part))
