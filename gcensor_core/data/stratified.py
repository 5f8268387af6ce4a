"""Dividing nodes at random, so that each part has the same mix of classes."""

from hashlib import blake2b

import numpy as np

from gcensor_core.data.graph import Graph


def shuffled(graph: Graph, rows: np.ndarray, seed: int) -> np.ndarray:
    """`rows` in a random order that follows from the seed and the ids, not from their order."""
    texts = (f"{seed} {graph.id_of(row)}".encode(errors="surrogatepass") for row in rows.tolist())
    digests = b"".join(blake2b(text, digest_size=8).digest() for text in texts)
    return rows[np.argsort(np.frombuffer(digests, "<u8"), kind="stable")]


def stratified_parts(y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The part of each of the shuffled labels `y`, for parts of about these `sizes`.

    A class that has a node for every part is in every part, even if that makes a part larger.
    """
    counts = np.bincount(y)
    # Rounding the running total over the classes keeps both each class's shares and the sizes.
    train = _shares(counts, sizes[0])
    quotas = np.stack([train, val := _shares(counts - train, sizes[1]), counts - train - val], 1)
    parts = np.empty(len(y), np.int8)
    members = np.split(np.argsort(y, kind="stable"), counts.cumsum()[:-1])
    for rows, quota in zip(members, quotas, strict=True):
        for part in np.flatnonzero(sizes)[: len(rows)]:  # training first, for the smallest classes
            if not quota[part]:
                spare = quota.argmax() if quota.max() > 1 else np.flatnonzero(quota)[-1]
                quota[[spare, part]] += -1, 1
        parts[rows] = np.repeat(range(len(quota)), quota)
    return parts


def _shares(counts: np.ndarray, total: int) -> np.ndarray:
    running = (2 * counts.cumsum() * total + counts.sum()) // max(2 * counts.sum(), 1)
    return np.diff(running, prepend=0)
