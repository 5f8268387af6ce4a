"""Which labelled nodes train, validate and test."""

from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from gcensor_core.config import Config
from gcensor_core.data.graph import NO_PART, PARTS, UNLABELLED, Graph
from gcensor_core.errors import InputError


class SplitConfig(Config):
    kind: Literal["random", "given"] = "random"
    """`given` takes the split that came with the dataset, and ignores the other fields."""
    train: float = Field(0.1, gt=0, lt=1)
    """The share of labelled nodes that train."""
    val: float = Field(0.1, gt=0, lt=1)
    """The share that validate. The rest are for testing."""
    seed: int | Literal["per_seed"] = 0
    """`per_seed` draws a split, and repeats the search, for each of the spec's seeds."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.train + self.val >= 1:
            raise InputError("val", "train + val leaves no test nodes. Keep their sum below 1.")
        return self

    @field_validator("seed", mode="before")
    @classmethod
    def _check_seed(cls, seed: object) -> object:
        if seed != "per_seed" and not (isinstance(seed, int) and seed >= 0):
            raise InputError("", "Use a whole number from 0, or 'per_seed'.")
        return seed


def default_split(graph: Graph) -> SplitConfig:
    return SplitConfig(kind="random" if graph.split is None else "given")


def make_split(config: SplitConfig, graph: Graph, seed: int) -> np.ndarray:
    """Each node's index into PARTS, or NO_PART. `seed` counts only under `per_seed`."""
    labelled = np.flatnonzero(graph.y != UNLABELLED)
    split = np.full(graph.num_nodes, NO_PART, np.int8)
    if config.kind == "given":
        if graph.split is None:
            raise InputError("split.kind", "This dataset has no split of its own. Use 'random'.")
        split[labelled] = graph.split[labelled]
        cure = "Give the dataset some, or use the kind 'random'."
    else:
        rng = np.random.default_rng(seed if config.seed == "per_seed" else config.seed)
        ends = np.cumsum([round(share * len(labelled)) for share in (config.train, config.val)])
        for index, rows in enumerate(np.split(rng.permutation(labelled), ends)):
            split[rows] = index
        cure = "Change the shares `train` and `val`."
    for index, part in enumerate(PARTS):
        if not (split == index).any():
            raise InputError(
                "split", f"None of the {len(labelled)} labelled nodes is a {part} node. {cure}"
            )
    return split


def rows_in(split: np.ndarray, part: str) -> np.ndarray:
    return np.flatnonzero(split == PARTS.index(part))


def split_from_masks(arrays: Mapping[str, np.ndarray], count: int) -> np.ndarray | None:
    """The split that `train_mask`, `val_mask` and `test_mask` describe, if there are any."""
    split = np.full(count, NO_PART, np.int8)
    for index, name in enumerate(f"{part}_mask" for part in PARTS):
        if name not in arrays:
            continue
        mask = arrays[name].astype(bool)
        if mask.shape != (count,):
            raise InputError(
                name, f"Expected one flag per node, not {mask.shape}. Pick one split, as [:, 0]."
            )
        if (split[mask] != NO_PART).any():
            raise InputError(name, "It overlaps another mask. Put each node in one part only.")
        split[mask] = index
    return split if (split != NO_PART).any() else None
