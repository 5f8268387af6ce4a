"""The split that an input states: as words, as masks or as lists of nodes, whole or in part."""

import re
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import NO_PART

TRAIN, VAL, TEST = range(3)
PART_WORDS = {
    **dict.fromkeys(("train", "training", "trn"), TRAIN),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), VAL),
    **dict.fromkeys(("test", "testing", "tst", "holdout"), TEST),
}
NO_PART_WORDS = ("", "none", "nan", "unused", "unlabelled", "unlabeled")
HELD_OUT = 5  # a missing part takes one in this many training nodes
_LISTS = "idxs?|index|indexes|indices|inds?|ids?|nids?|nodes?"
_EXTRAS = f"(?:is|in|masks?|flag|set|split|{_LISTS})"
_NAME = re.compile(rf"{_EXTRAS}{{0,2}}({'|'.join(PART_WORDS)}){_EXTRAS}{{0,2}}(\d*)")


def part_named(name: str) -> tuple[int, str] | None:
    """The part that a name such as `is_train` or `val_mask_2` stands for, and its number."""
    found = _NAME.fullmatch(re.sub(r"[\W_]", "", name.lower()))
    return (PART_WORDS[found[1]], found[2]) if found else None


def splits_from_words(name: str, values: np.ndarray) -> np.ndarray:
    """Numbers are passed on as they are."""
    if values.dtype.kind not in "USO":
        if values.max(initial=0) != TEST:
            raise InputError(
                name, "Its numbers are unclear. Use 0, 1 and 2 for train, val and test."
            )
        return values
    words, places = np.unique(values.astype(str), return_inverse=True)
    codes = PART_WORDS | dict.fromkeys(NO_PART_WORDS, NO_PART)
    if odd := [str(word) for word in words if word.strip().lower() not in codes]:
        raise InputError(name, f"It holds {odd[0]!r}. Use train, val, test or a blank.")
    return np.array([codes[word.strip().lower()] for word in words])[places]


def splits_from_arrays(
    arrays: Mapping[str, np.ndarray], count: int, ids: Sequence[object] | None = None
) -> np.ndarray | None:
    """[splits, nodes] from masks and lists of nodes, each under a name that `part_named` knows."""
    groups: dict[str, dict[int, tuple[str, np.ndarray]]] = {}
    for name, values in arrays.items():
        if named := part_named(name):
            mask = _mask(name, values, count, ids)
            group = groups.setdefault(named[1], {})
            other, earlier = group.setdefault(named[0], (name, mask))
            if not np.array_equal(mask, earlier):
                raise InputError(name, f"It marks other nodes than {other}. Keep one of the two.")
    shared = groups.pop("") if "" in groups and len(groups) > 1 else {}
    numbers = sorted(groups, key=lambda digits: int(digits or 0))
    splits = [_from_masks(shared | groups[number], count) for number in numbers]
    stated = [split for split in splits if (split != NO_PART).any()]
    return np.vstack(stated) if stated else None


def _from_masks(parts: Mapping[int, tuple[str, np.ndarray]], count: int) -> np.ndarray:
    """From each part's name and mask. A mask of one split serves all."""
    splits = np.full((max(len(mask) for _, mask in parts.values()), count), NO_PART, np.int8)
    for part, (name, rows) in sorted(parts.items()):
        if len(rows) not in (1, len(splits)):
            raise InputError(
                name,
                f"It holds {len(rows)} splits and another mask {len(splits)}. Give as many, or "
                "one for all.",
            )
        mask = np.broadcast_to(rows, splits.shape)
        if (splits[mask] != NO_PART).any():
            raise InputError(name, "It overlaps another mask. Put each node in one part only.")
        splits[mask] = part
    return splits


def completed(splits: np.ndarray, y: np.ndarray, ids: Sequence[object] | None) -> np.ndarray:
    """With labelled nodes in every part. Nodes that are stated to be held out stay so.

    A part without any gets the labelled nodes that are in no part, or else some training nodes
    of each class, chosen by id.
    """
    splits, labelled = np.array(splits, ndmin=2), y != UNLABELLED
    if splits.shape[1:] != y.shape or splits.dtype.kind != "i":
        return splits  # for `Graph.from_edges` to judge
    for split in splits:
        for part in (TRAIN, TEST, VAL):
            if (labelled & (split == part)).any():
                continue
            rows = np.flatnonzero(labelled & (split == NO_PART))
            if not len(rows) and part != TRAIN:
                rows = np.flatnonzero(labelled & (split == TRAIN))
                names = rows if ids is None else np.array(ids, object)[rows]
                keys = np.array([zlib.crc32(str(name).encode()) for name in names])
                rows = rows[np.lexsort((keys, y[rows]))]
                rank = np.arange(len(rows)) - np.searchsorted(y[rows], y[rows])
                rows = rows[rank % HELD_OUT == 2]  # a class of one or two only trains
            split[rows] = part
    return splits


def _mask(name: str, values: np.ndarray, count: int, ids: Sequence[object] | None) -> np.ndarray:
    """[splits, nodes]."""
    flags = values.dtype.kind in "biuf" and np.isin(values, (0, 1)).all()
    if flags and count in values.shape and values.ndim < 3 and values.size:
        return np.atleast_2d(values.T if len(values) == count else values) != 0
    # Row numbers may stand under the name of a mask too, but they do not repeat.
    if values.dtype.kind == "b" or (flags and (values.size > 2 or count in values.shape)):
        raise InputError(
            name,
            f"Give the shape [nodes] or [nodes, splits] for {count} nodes, not {values.shape}.",
        )
    nodes, what = np.arange(count), f"row numbers from 0 to {count - 1}"
    if ids is not None and (values.dtype.kind in "US" or re.search("ids?$", name.lower())):
        nodes, values, what = np.array(ids, str), values.astype(str), "node ids"
    lists = np.atleast_2d(values.ravel() if values.shape[1:] == (1,) else values)
    # A mask with other values than 0 and 1 would pass for a list with repeats.
    mask_like = count in values.shape and len(np.unique(values)) < count / 2
    if lists.ndim > 2 or not len(lists) or mask_like or not np.isin(lists, nodes).all():
        raise InputError(name, f"It must hold a flag for each node, or list {what}.")
    return np.array([np.isin(nodes, listed) for listed in lists])
