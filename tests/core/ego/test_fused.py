"""The fused kernels against their plain-torch twins, in value and in gradient."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gcensor_core.ego import fused, twins

ROWS = 7
fans = st.lists(st.integers(0, 6), min_size=1, max_size=6)  # each target's number of edges
widths = st.sampled_from([1, 5, 16, 67])
dtypes = st.sampled_from([torch.float32, torch.float64])


def structure(fans):
    torch.manual_seed(sum(fans))
    return torch.tensor([0, *fans]).cumsum(0), torch.randint(ROWS, (sum(fans),))


def leaf(dtype, *shape):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def assert_twins_agree(name, *inputs):
    ours, theirs = (getattr(module, name)(*inputs) for module in (fused, twins))
    leaves, direction = [x for x in inputs if x.requires_grad], torch.randn_like(theirs)
    tolerance = dict.fromkeys(("atol", "rtol"), 1e-4 if ours.dtype == torch.float32 else 1e-10)
    torch.testing.assert_close(ours, theirs, **tolerance)
    gradients = (torch.autograd.grad(out, leaves, direction) for out in (ours, theirs))
    torch.testing.assert_close(*gradients, **tolerance)


@given(fans, widths, dtypes, st.sampled_from([(1, 1), (1, 3), (3, 3)]), st.sampled_from([1, 4]))
def test_aggregate(fans, width, dtype, views, heads):
    x, weight = leaf(dtype, views[0], ROWS, heads, width), leaf(dtype, views[1], sum(fans), heads)
    assert_twins_agree("aggregate", x, weight, *structure(fans))


@given(fans, widths, dtypes)
def test_edge_mlp(fans, width, dtype):
    ends = leaf(dtype, len(fans), width), leaf(dtype, ROWS, width)
    extra = torch.randn(sum(fans), 3, dtype=dtype).relu()  # with zeros, which the kernel skips
    weights = leaf(dtype, 3, width), leaf(dtype, width)
    assert_twins_agree("edge_mlp", *ends, extra, *weights, *structure(fans))


@given(fans, widths, dtypes, st.integers(1, 6))
def test_sparse_product_of_the_first_rows(fans, width, dtype, rows):
    indptr, columns = structure(fans)
    values, weight = torch.randn(sum(fans), dtype=dtype), leaf(dtype, ROWS, width)
    assert_twins_agree("sparse_product", indptr[: rows + 1], columns, values, weight)


@pytest.mark.parametrize("module", [fused, twins])
def test_dropout_is_unbiased_independent_and_seeded(module):
    def draw(seed):
        torch.manual_seed(seed)
        return module.drop(torch.ones(500, 200), 0.2)

    assert draw(0).unique().tolist() == [0, 1.25]
    dropped = draw(0) == 0
    assert dropped.float().mean() == pytest.approx(0.2, abs=0.01)
    for other in (draw(1) == 0, dropped.roll(1, 0), dropped.roll(1, 1)):
        assert (dropped & other).float().mean() == pytest.approx(0.04, abs=0.005)
    assert torch.equal(draw(0), draw(0))


def test_the_scorer_kernel_does_not_hide_nan():
    nan, one = torch.full((1, 4), torch.nan), torch.ones(1, 4)
    edge = torch.tensor([0, 1]), torch.tensor([0])
    assert fused.edge_mlp(nan, one, torch.ones(1, 1), one, one[0], *edge).isnan().all()
