"""GAT's masked softmax and the sum that it weights. `plain.attend` describes the arrays.

`attention` [views, heads, edges + targets] keeps the attention that each edge would get at a mask
of 1, and then each target's attention to itself.
"""

import numpy as np

from gcensor_core.kernels.jit import inline, kernel
from gcensor_core.kernels.simd import NARROW, narrow_load, store, total
from gcensor_core.kernels.spans import span

Array = np.ndarray
SLOPE = 0.2
CAP = 20  # only a deleted edge can exceed the top score, and this keeps its 0 * exp finite


@inline
def _slope(scores: Array, source: int, target: int, head: int) -> tuple:
    """The leaky ReLU's input and its slope there."""
    raw = scores[np.uintp(source), 0, head] + scores[np.uintp(target), 1, head]
    return raw, scores.dtype.type(1 if raw > 0 else SLOPE)


@kernel
def forward(inputs: tuple, structure: tuple, attention: Array, out: Array) -> None:
    x, all_scores, mask = inputs
    indptr, source, own = structure
    views, targets, heads, width = out.shape
    cap, edges = out.dtype.type(CAP), attention.shape[2] - targets
    for target in range(targets):
        for head in range(heads):
            earlier_top = earlier_sum = cap
            for view in range(views):
                rows, scores = x[min(view, len(x) - 1)], all_scores[min(view, len(x) - 1)]
                weights, found = mask[view], attention[view, head]
                raw, slope = _slope(scores, own[target], own[target], head)
                top = own_score = raw * slope
                for edge in span(indptr, target):
                    raw, slope = _slope(scores, source[edge], own[target], head)
                    found[edge] = raw * slope
                    if weights[edge] > 0:  # a deleted edge must not be the softmax's maximum
                        top = max(top, raw * slope)
                same_scores = view > 0 and len(x) == 1 and top == earlier_top
                divisor = own_share = np.exp(own_score - top)
                for edge in span(indptr, target):
                    if same_scores:  # reuse the last view's exponentials, the main cost
                        found[edge] = attention[view - 1, head, edge] * earlier_sum
                    else:
                        found[edge] = np.exp(min(found[edge] - top, cap))
                    divisor += weights[edge] * found[edge]
                earlier_top, earlier_sum = top, divisor
                found[edges + target] = own_share / divisor
                for edge in span(indptr, target):
                    found[edge] /= divisor
                for at in range(0, width, NARROW):
                    mixed = found[edges + target] * narrow_load(
                        rows, own[target] * heads + head, at
                    )
                    for edge in span(indptr, target):
                        message = narrow_load(rows, source[edge] * heads + head, at)
                        mixed += weights[edge] * found[edge] * message
                    store(out[view], target * heads + head, at, mixed)


@kernel
def grads(
    inputs: tuple, structure: tuple, attention: Array, result: Array, grad: Array, outs: tuple
) -> None:
    """`outs` receives the gradients of x, the scores and the mask. Empty ones are skipped."""
    x, all_scores, mask = inputs
    indptr, source, own = structure
    d_x, d_all_scores, d_mask = outs
    views, targets, heads, width = grad.shape
    edges = attention.shape[2] - targets
    for target in range(targets):
        for view in range(views):
            read, weights, own_row = min(view, len(x) - 1), mask[view], own[target]
            rows, scores = x[read], all_scores[read]
            for head in range(heads):
                found = attention[view, head]
                for at in range(0, width, NARROW):
                    g = narrow_load(grad[view], target * heads + head, at)
                    centre = narrow_load(result[view], target * heads + head, at)
                    if d_mask.size:
                        for edge in span(indptr, target):
                            message = narrow_load(rows, source[edge] * heads + head, at)
                            d_mask[view, edge] += found[edge] * total(g * (message - centre))
                    if not d_x.size:
                        continue
                    d_rows, d_scores = d_x[read], d_all_scores[read]
                    d_target = grad.dtype.type(0)
                    for edge in range(indptr[target] - 1, indptr[target + 1]):
                        if edge < indptr[target]:  # stands for the target's edge to itself
                            row, share = own_row, found[edges + target]
                        else:
                            row, share = source[edge], weights[edge] * found[edge]
                        place = row * heads + head
                        d_score = share * total(g * (narrow_load(rows, place, at) - centre))
                        d_score *= _slope(scores, row, own_row, head)[1]
                        d_scores[np.uintp(row), 0, head] += d_score
                        d_target += d_score
                        store(d_rows, place, at, narrow_load(d_rows, place, at) + share * g)
                    d_scores[own_row, 1, head] += d_target
