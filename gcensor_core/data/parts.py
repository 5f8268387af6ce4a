"""The parts of a split, and stored splits as PyG holds them, as three masks."""

from collections.abc import Mapping

import numpy as np

from gcensor_core.answers.results import Part
from gcensor_core.base.errors import InputError

PARTS: tuple[Part, ...] = ("train", "val", "test")  # a split holds an index into this, or NO_PART
NO_PART = -1
MASKS = tuple(f"{part}_mask" for part in PARTS)


def splits_from_masks(arrays: Mapping[str, np.ndarray], count: int) -> np.ndarray | None:
    """[splits, nodes], or None where no mask marks a node.

    A mask is [nodes, splits], or [nodes] if all splits share it.
    """
    masks = {name: _rows(name, arrays[name], count) for name in MASKS if name in arrays}
    splits = np.full((max(map(len, masks.values()), default=0), count), NO_PART, np.int8)
    for name, rows in masks.items():
        if len(rows) not in (1, len(splits)):
            raise InputError(
                name,
                f"It holds {len(rows)} splits and another mask {len(splits)}. Give as many, or "
                "one for all.",
            )
        mask = np.broadcast_to(rows, splits.shape)
        if (splits[mask] != NO_PART).any():
            raise InputError(name, "It overlaps another mask. Put each node in one part only.")
        splits[mask] = MASKS.index(name)
    return splits if (splits != NO_PART).any() else None


def masks_from_splits(splits: np.ndarray) -> dict[str, np.ndarray]:
    """Masks [nodes, splits], or [nodes] for a single split."""
    parts = splits[0] if len(splits) == 1 else np.ascontiguousarray(splits.T)
    return {name: parts == index for index, name in enumerate(MASKS)}


def _rows(name: str, mask: np.ndarray, count: int) -> np.ndarray:
    if mask.ndim not in (1, 2) or len(mask) != count or not mask.size:
        raise InputError(
            name, f"Give the shape [nodes] or [nodes, splits] for {count} nodes, not {mask.shape}."
        )
    return np.atleast_2d(mask.T).astype(bool)
