"""The edge scorer's hidden layer and output. `plain.edge_scores` describes the arrays."""

from typing import Any

import numpy as np

from gcensor_core.kernels.jit import inline, kernel
from gcensor_core.kernels.simd import WIDE, load, store, total, where_positive, zeros
from gcensor_core.kernels.spans import span

Array = np.ndarray


@inline
def _term(rows: Array, walk_weight: Array, walk: Array, row: Array, slot: int, at: int) -> Any:
    """What one of an edge's three slots adds to the hidden layer."""
    term = load(rows, row[np.uintp(slot)], at)
    for step in range(walk.shape[1]):
        term += walk[np.uintp(slot), step] * load(walk_weight, step, at)
    return term


@inline
def _add_to_term(
    rows: Array, walk_weight: Array, walk: Array, row: Array, slot: int, at: int, grad: Any
) -> None:
    place = row[np.uintp(slot)]
    store(rows, place, at, load(rows, place, at) + grad)
    for step in range(walk.shape[1]):
        value = walk[np.uintp(slot), step]
        if value != 0:  # most landing probabilities are 0
            store(walk_weight, step, at, load(walk_weight, step, at) + value * grad)


@kernel
def forward(inputs: tuple, structure: tuple, out: Array) -> None:
    egos, targets, sources, walk_weight, out_weight = inputs
    walk, row, owner, indptr, source = structure
    for at in range(0, len(out_weight), WIDE):
        last = load(out_weight, 0, at)
        for target in range(len(indptr) - 1):
            near = _term(egos, walk_weight[0], walk, row, owner[target], at)
            near += _term(targets, walk_weight[1], walk, row, target, at)
            for edge in span(indptr, target):
                hidden = near + _term(sources, walk_weight[2], walk, row, source[edge], at)
                out[edge] += total(where_positive(hidden, hidden) * last)


@kernel
def grads(inputs: tuple, structure: tuple, grad: Array, outs: tuple) -> None:
    """Computes the hidden layer again, which is cheaper than storing it."""
    egos, targets, sources, walk_weight, out_weight = inputs
    walk, row, owner, indptr, source = structure
    d_egos, d_targets, d_sources, d_walk, d_out_weight = outs
    for at in range(0, len(out_weight), WIDE):
        last, d_last = load(out_weight, 0, at), zeros(grad)
        for target in range(len(indptr) - 1):
            near = _term(egos, walk_weight[0], walk, row, owner[target], at)
            near += _term(targets, walk_weight[1], walk, row, target, at)
            d_near = zeros(grad)
            for edge in span(indptr, target):
                hidden = near + _term(sources, walk_weight[2], walk, row, source[edge], at)
                d_last += grad[edge] * where_positive(hidden, hidden)
                d_hidden = where_positive(hidden, grad[edge] * last)
                d_near += d_hidden
                _add_to_term(d_sources, d_walk[2], walk, row, source[edge], at, d_hidden)
            _add_to_term(d_egos, d_walk[0], walk, row, owner[target], at, d_near)
            _add_to_term(d_targets, d_walk[1], walk, row, target, at, d_near)
        store(d_out_weight, 0, at, d_last)
