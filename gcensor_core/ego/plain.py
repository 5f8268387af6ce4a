"""Each fused operation in plain torch: its definition, its GPU path and the tests' reference.

None copies a value to the CPU, which would wait for the GPU. Edges are grouped by target: `indptr`
[targets + 1] says where each target's edges start, and `source` [edges] gives their sources' rows.
A view is one weighting of the edges, such as the whole graph or its explanation alone.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def aggregate(
    x: Tensor, weight: Tensor, indptr: Tensor, source: Tensor, own: Tensor | None = None
) -> Tensor:
    """For each target, the weighted sum of its sources' rows.

    Given each target's `own` row, the weighted mean, in which that row weighs 1.
    x [1 or views, rows, width], weight [views, edges or more] -> [views, targets, width]
    """
    weight, target = weight[:, : len(source), None], _targets(indptr, len(source))
    shape = len(weight), len(indptr) - 1
    total = x.new_zeros(*shape, x.shape[2]).index_add(1, target, x.index_select(1, source) * weight)
    if own is None:
        return total
    return (x.index_select(1, own) + total) / x.new_ones(*shape, 1).index_add(1, target, weight)


def attend(
    x: Tensor, scores: Tensor, mask: Tensor, indptr: Tensor, source: Tensor, own: Tensor
) -> Tensor:
    """For each target, GAT's mean of its sources and its `own` row. The mask acts in the softmax.

    x [1 or views, rows, heads, width], scores [the same, rows, as source or as target, heads],
    mask [views, edges or more] -> [views, targets, heads, width]
    """
    mask, target = mask[:, : len(source), None], _targets(indptr, len(source))
    as_source, as_target = scores[:, :, 0], scores[:, :, 1].index_select(1, own)
    own_score = F.leaky_relu(as_source.index_select(1, own) + as_target, 0.2)
    score = F.leaky_relu(as_source.index_select(1, source) + as_target.index_select(1, target), 0.2)
    with torch.no_grad():  # with a deleted edge as the softmax's maximum, the rest could underflow
        present = torch.where(mask > 0, score, -torch.inf)
        places = target[None, :, None].expand_as(present)
        top = own_score.expand(len(mask), -1, -1).scatter_reduce(1, places, present, "amax")
    # Only deleted edges can reach the cap, which keeps their 0 * exp finite.
    weight = (mask * (score - top.index_select(1, target)).clamp(max=20).exp()).unsqueeze(3)
    own_weight = (own_score - top).exp().unsqueeze(3)
    messages = weight * x.index_select(1, source)
    total = (own_weight * x.index_select(1, own)).index_add(1, target, messages)
    return total / own_weight.index_add(1, target, weight)


def edge_scores(
    egos: Tensor,
    targets: Tensor,
    sources: Tensor,
    walk_weight: Tensor,
    out_weight: Tensor,
    walk: Tensor,
    row: Tensor,
    owner: Tensor,
    indptr: Tensor,
    source: Tensor,
) -> Tensor:
    """[edges]: one hidden layer over each edge's ego, target and source, and one output.

    The first three are those parts' projected features [rows, width], and `walk_weight`
    [3, steps, width] projects their `walk`, which gets no gradient. Here `source` names slots.
    """
    target, walk = _targets(indptr, len(source)), walk.detach()
    ends = owner.index_select(0, target), target, source
    terms = [
        rows.index_select(0, row.index_select(0, slots)) + walk.index_select(0, slots) @ weight
        for rows, weight, slots in zip((egos, targets, sources), walk_weight, ends, strict=True)
    ]
    return (terms[0] + terms[1] + terms[2]).relu() @ out_weight


def sparse_product(indptr: Tensor, columns: Tensor, values: Tensor, weight: Tensor) -> Tensor:
    """CSR rows times `weight`. `values` gets no gradient."""
    return F.embedding_bag(
        columns.long(),
        weight,
        indptr,
        mode="sum",
        per_sample_weights=values.detach(),
        include_last_offset=True,
    )


def bit_product(bits: Tensor, weight: Tensor) -> Tensor:
    """Rows of zeros and ones, packed into bytes from the lowest bit, times `weight`."""
    return unpacked(bits, len(weight)).to(weight.dtype) @ weight


def unpacked(bits: Tensor, width: int) -> Tensor:
    places = torch.arange(8, dtype=torch.uint8, device=bits.device)
    return (bits.unsqueeze(2) >> places & 1).flatten(1)[:, :width]


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout on inputs, which get no gradient."""
    return F.dropout(values.detach(), rate)


def dropout(hidden: Tensor, rate: float) -> Tensor:
    return F.dropout(hidden, rate)


def _targets(indptr: Tensor, edges: int) -> Tensor:
    return torch.repeat_interleave(indptr.diff(), output_size=edges)
