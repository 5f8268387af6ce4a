"""From labels as arrays hold them to class numbers without gaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcensor_core.base.errors import InputError

UNLABELLED = -1


def class_numbers(
    values: Any, classes: Sequence[str] | None, count: int
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each node's index into the classes, or UNLABELLED, and the names of the classes.

    NaN and -1 mean no label, except that -1 and 1 alone are two classes.
    Without `classes`, each number that occurs is a class, and is its own name.
    """
    y = np.asarray(values)
    if y.shape != (count,):
        raise InputError("y", f"Give one label for each of {count} nodes, not {y.shape}.")
    if y.dtype.kind not in "iubf":
        raise InputError("y", f"Labels must be class numbers, not {y.dtype}. Convert them first.")
    labelled = ~np.isnan(y)
    found = np.unique(y[labelled])
    if not (np.isfinite(found).all() and (found == found // 1).all()):
        raise InputError("y", "Labels must be whole numbers. Divide amounts into classes first.")

    signed = found.tolist() == [-1, 1] and classes is None
    if UNLABELLED in found and not signed:
        if not labelled.all():
            cause = "It holds both NaN and -1, so -1 could be a class or no label."
            raise InputError("y", f"{cause} Number the classes from 0, and use NaN for none.")
        labelled, found = y != UNLABELLED, found[found != UNLABELLED]
    if not len(found):
        if classes is None:
            cure = "For a graph that a trained model is to score, pass classes=[]."
            cause = "No node has a label. Give class numbers from 0, or -1 for none."
            raise InputError("y", f"{cause} {cure}")
        return np.full(count, UNLABELLED, np.int64), tuple(map(str, classes))
    if found[0] < 0 and not signed:
        cure = "Number the classes from 0, and use -1 or NaN for no label."
        raise InputError("y", f"It holds {int(found[0])}. {cure}")

    if classes is None:
        numbers, names = np.searchsorted(found, y), tuple(str(int(label)) for label in found)
    elif found[-1] < len(classes):
        numbers, names = y, tuple(map(str, classes))
    else:
        raise InputError("y", f"Labels must run from 0 to {len(classes) - 1}, or be -1 for none.")
    return np.where(labelled, numbers, UNLABELLED).astype(np.int64), names
