"""A generated graph whose causal edges are known, and whose test nodes are shifted."""

import numpy as np

from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import NO_PART, PARTS

CAUSAL, SPURIOUS, NOISE = 3, 3, 4  # neighbours of each target
AGREEMENT = 0.8  # of the spurious neighbours with the label, outside the test set
SIGNAL = {"causal": 1.0, "spurious": 2.0}  # how far a kind moves each of its columns
KIND_COLUMNS, BLANK_COLUMNS = 4, 8
ROLE_SIGNAL = 4.0
SHARES = (0.4, 0.2, 0.4)  # train, val, test


def planted_graph(targets: int = 1500, seed: int = 0) -> Graph:
    """One star for each target, which are rows 0 to `targets` - 1 and the only labelled nodes.

    A target's label is the majority kind of its causal neighbours. Its spurious neighbours share
    one kind, which is easier to read and agrees with the label except on test targets, where it
    is a coin toss. Both write their kind in the same columns, so a mean over neighbours mixes
    them up. Other columns tell a node's role, and all carry unit Gaussian noise.
    """
    rng = np.random.default_rng(seed)
    split = rng.permutation(
        np.searchsorted(np.cumsum(SHARES), np.arange(targets) / targets, "right")
    )
    causal = rng.choice([-1, 1], (targets, CAUSAL))
    label = np.sign(causal.sum(1))
    agrees = rng.random(targets) < np.where(split == PARTS.index("test"), 0.5, AGREEMENT)
    spurious = np.repeat(np.where(agrees, label, -label)[:, None], SPURIOUS, 1)
    kind = np.hstack(
        [causal * SIGNAL["causal"], spurious * SIGNAL["spurious"], np.zeros((targets, NOISE))]
    )

    # Shuffled, so that a row number says nothing about a neighbour's role.
    neighbours = targets + rng.permutation(kind.size).reshape(kind.shape)
    count = targets + kind.size
    role = np.zeros(count, int)
    role[neighbours] = np.repeat([1, 2, 3], [CAUSAL, SPURIOUS, NOISE])
    x = np.zeros((count, KIND_COLUMNS))
    x[neighbours] = kind[:, :, None]
    x = np.hstack([x, ROLE_SIGNAL * np.eye(4)[role], np.zeros((count, BLANK_COLUMNS))])

    edges = np.stack(np.broadcast_arrays(np.arange(targets)[:, None], neighbours))
    return Graph.from_edges(
        edges.reshape(2, -1),
        x + rng.standard_normal(x.shape),
        np.concatenate([label > 0, np.full(kind.size, UNLABELLED)]),
        classes=("blue", "orange"),
        split=np.concatenate([split, np.full(kind.size, NO_PART)]),
        causal_edges=edges[:, :, :CAUSAL].reshape(2, -1),
    )
