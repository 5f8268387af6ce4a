"""The fused kernels against their plain-torch equivalents, in value and in gradient."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gcensor_core.ego import fused, plain

ROWS = 7
fans = st.lists(st.integers(0, 6), min_size=1, max_size=6)  # each target's number of edges
widths = st.sampled_from([1, 5, 16, 64, 67, 130])
dtypes = st.sampled_from([torch.float32, torch.float64])
views = st.sampled_from([(1, 1), (1, 3), (3, 3)])  # of the rows, and of the weights


def structure(fans):
    torch.manual_seed(sum(fans))
    return torch.tensor([0, *fans]).cumsum(0), torch.randint(ROWS, (sum(fans),))


def leaf(dtype, *shape):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def mask(dtype, views, fans):
    """With deleted edges, and with more edges than the layer reads."""
    return torch.randn(views, sum(fans) + 2, dtype=dtype).clamp(0, 1).requires_grad_()


def assert_matches_plain(name, *inputs):
    ours, theirs = (getattr(module, name)(*inputs) for module in (fused, plain))
    leaves, direction = [x for x in inputs if x.requires_grad], torch.randn_like(theirs)
    tolerance = dict.fromkeys(("atol", "rtol"), 1e-4 if ours.dtype == torch.float32 else 1e-10)
    torch.testing.assert_close(ours, theirs, **tolerance)
    gradients = (torch.autograd.grad(out, leaves, direction) for out in (ours, theirs))
    torch.testing.assert_close(*gradients, **tolerance)


@given(fans, widths, dtypes, views, st.booleans())
def test_sums_and_means(fans, width, dtype, views, mean):
    edges, own = structure(fans), [torch.randint(ROWS, (len(fans),))] * mean
    x, weight = leaf(dtype, views[0], ROWS, width), mask(dtype, views[1], fans)
    assert_matches_plain("aggregate", x, weight, *edges, *own)


@given(fans, st.sampled_from([1, 16, 19]), dtypes, views, st.sampled_from([1, 4]))
def test_attention(fans, width, dtype, views, heads):
    edges, own = structure(fans), torch.randint(ROWS, (len(fans),))
    x, scores = leaf(dtype, views[0], ROWS, heads, width), leaf(dtype, views[0], ROWS, 2, heads)
    assert_matches_plain("attend", x, scores, mask(dtype, views[1], fans), *edges, own)


@given(fans, widths, dtypes)
def test_edge_scores(fans, width, dtype):
    edges, rows = structure(fans), [leaf(dtype, 5, width) for _ in range(3)]
    weights = leaf(dtype, 3, 2, width), leaf(dtype, width)
    walk = torch.randn(ROWS, 2, dtype=dtype).relu()  # with zeros, which the kernel skips
    row, owner = torch.randint(5, (ROWS,)), torch.randint(2, (ROWS,))
    assert_matches_plain("edge_scores", *rows, *weights, walk, row, owner, *edges)


@given(fans, widths, dtypes)
def test_sparse_product(fans, width, dtype):
    indptr, columns = structure(fans)
    values, weight = torch.randn(sum(fans), dtype=dtype), leaf(dtype, ROWS, width)
    assert_matches_plain("sparse_product", indptr, columns.int(), values, weight)


@given(st.sampled_from([1, 8, 32, 77]), widths, dtypes)
def test_bit_product(features, width, dtype):
    ones = np.random.default_rng(features).random((ROWS, features)) < 0.5
    bits = torch.from_numpy(np.packbits(ones, 1, bitorder="little"))
    assert plain.unpacked(bits, features).tolist() == ones.tolist()
    assert_matches_plain("bit_product", bits, leaf(dtype, features, width))


def test_the_kernels_do_not_hide_nan():
    nan, one = torch.full((1, 4), torch.nan), torch.ones(1, 4)
    slot, edge = torch.tensor([0]), (torch.tensor([0, 1]), torch.tensor([0]))
    weights, walk = (torch.ones(3, 1, 4), one[0]), torch.ones(1, 1)
    assert fused.edge_scores(one, nan, one, *weights, walk, slot, slot, *edge).isnan().all()
    scores = torch.full((1, 1, 2, 1), torch.nan)
    assert fused.attend(one[None, None], scores, walk, *edge, slot).isnan().all()


def test_a_second_derivative_is_refused():
    x, edge = leaf(torch.float32, 1, 1, 4), (torch.tensor([0, 1]), torch.tensor([0]))
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(fused.aggregate(x, torch.ones(1, 1), *edge).sum(), x, create_graph=True)


@pytest.mark.parametrize("name", ["aggregate", "attend"])
def test_a_pass_for_one_input_gives_its_gradient(name):
    """As in G-CENSOR's two passes, in each of which the kernels skip the other gradient."""
    fans, heads = [3, 0, 2], (2,) * (name == "attend")
    edges, own = structure(fans), torch.randint(ROWS, (len(fans),))
    x, weight = leaf(torch.float64, 1, ROWS, *heads, 5), mask(torch.float64, 2, fans)
    scores = [leaf(torch.float64, 1, ROWS, 2, 2)] * len(heads)
    inputs = [2 * tensor for tensor in (x, *scores, weight)]  # leaves are never skipped
    ours, theirs = (getattr(module, name)(*inputs, *edges, own) for module in (fused, plain))
    for wanted in (x, *scores, weight):
        grads = (
            torch.autograd.grad(out.square().sum(), wanted, retain_graph=True)
            for out in (ours, theirs)
        )
        torch.testing.assert_close(*grads)
