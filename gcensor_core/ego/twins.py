"""Each fused operation in plain torch: its definition, its GPU path and its test oracle."""

import torch
import torch.nn.functional as F
from torch import Tensor


def aggregate(x: Tensor, weight: Tensor, indptr: Tensor, source: Tensor) -> Tensor:
    """For each target, the weighted sum of its sources' rows.

    x [1 or views, rows, heads, width], weight [views, edges, heads]
    -> [views, targets, heads, width]
    """
    messages = x.index_select(1, source) * weight.unsqueeze(-1)
    out = x.new_zeros(len(weight), len(indptr) - 1, *x.shape[2:])
    return out.index_add(1, _targets(indptr, len(source)), messages)


def edge_mlp(
    at_target: Tensor,
    at_source: Tensor,
    extra: Tensor,
    extra_weight: Tensor,
    out_weight: Tensor,
    indptr: Tensor,
    source: Tensor,
) -> Tensor:
    """One hidden layer and one output for each edge. `extra` gets no gradient.

    at_target [targets, width], at_source [rows, width], extra [edges, extras],
    extra_weight [extras, width], out_weight [width] -> [edges]
    """
    ends = at_target[_targets(indptr, len(source))] + at_source[source]
    return (ends + extra.detach() @ extra_weight).relu() @ out_weight


def sparse_product(indptr: Tensor, columns: Tensor, values: Tensor, weight: Tensor) -> Tensor:
    """The CSR rows that `indptr` covers, times `weight`. `values` gets no gradient."""
    used = int(indptr[-1])
    return F.embedding_bag(
        columns[:used],
        weight,
        indptr,
        mode="sum",
        per_sample_weights=values[:used].detach(),
        include_last_offset=True,
    )


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout on inputs, which get no gradient."""
    return F.dropout(values.detach(), rate)


def _targets(indptr: Tensor, edges: int) -> Tensor:
    return torch.repeat_interleave(indptr.diff(), output_size=edges)
