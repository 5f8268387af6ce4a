"""The parts of a split, and stored splits as the three masks that PyG holds."""

import numpy as np

from gcensor_core.answers.results import Part

PARTS: tuple[Part, ...] = ("train", "val", "test")  # a split holds an index into this, or NO_PART
NO_PART = -1
MASKS = tuple(f"{part}_mask" for part in PARTS)


def masks_from_splits(splits: np.ndarray) -> dict[str, np.ndarray]:
    """Masks [nodes, splits], or [nodes] for a single split."""
    parts = splits[0] if len(splits) == 1 else np.ascontiguousarray(splits.T)
    return {name: parts == index for index, name in enumerate(MASKS)}
