"""The fused kernels against their plain-torch equivalents, in value and in gradient."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gcensor_core.ego import fused, noise, plain
from gcensor_core.kernels import threads

ROWS = 7
fans = st.lists(st.integers(0, 6), min_size=1, max_size=6)  # each target's number of edges
widths = st.sampled_from([1, 5, 16, 64, 67, 130])
dtypes = st.sampled_from([torch.float32, torch.float64])
views = st.sampled_from([(1, 1), (1, 3), (3, 3)])  # of the rows, and of the weights
parts = st.sampled_from([1, 3])


def structure(fans):
    torch.manual_seed(sum(fans))
    return torch.tensor([0, *fans]).cumsum(0), torch.randint(ROWS, (sum(fans),))


def leaf(dtype, *shape):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def mask(dtype, views, fans):
    """With deleted edges, and with more edges than the layer reads."""
    return torch.randn(views, sum(fans) + 2, dtype=dtype).clamp(0, 1).requires_grad_()


def assert_twins_agree(name, parts, *inputs):
    with patch.object(fused, "parts_for", lambda work: parts):
        ours, theirs = (getattr(module, name)(*inputs) for module in (fused, plain))
    leaves, direction = [x for x in inputs if x.requires_grad], torch.randn_like(theirs)
    tolerance = dict.fromkeys(("atol", "rtol"), 1e-4 if ours.dtype == torch.float32 else 1e-10)
    torch.testing.assert_close(ours, theirs, **tolerance)
    gradients = (torch.autograd.grad(out, leaves, direction) for out in (ours, theirs))
    torch.testing.assert_close(*gradients, **tolerance)


@given(fans, widths, dtypes, views, parts, st.booleans())
def test_sums_and_means(fans, width, dtype, views, parts, mean):
    edges, own = structure(fans), [torch.randint(ROWS, (len(fans),))] * mean
    x, weight = leaf(dtype, views[0], ROWS, width), mask(dtype, views[1], fans)
    assert_twins_agree("aggregate", parts, x, weight, *edges, *own)


@given(fans, st.sampled_from([1, 16, 19]), dtypes, views, parts, st.sampled_from([1, 4]))
def test_attention(fans, width, dtype, views, parts, heads):
    edges, own = structure(fans), torch.randint(ROWS, (len(fans),))
    x, scores = leaf(dtype, views[0], ROWS, heads, width), leaf(dtype, views[0], ROWS, 2, heads)
    assert_twins_agree("attend", parts, x, scores, mask(dtype, views[1], fans), *edges, own)


@given(fans, widths, dtypes, parts)
def test_edge_scores(fans, width, dtype, parts):
    edges, rows = structure(fans), [leaf(dtype, 5, width) for _ in range(3)]
    weights = leaf(dtype, 3, 2, width), leaf(dtype, width)
    walk = torch.randn(ROWS, 2, dtype=dtype).relu()  # with zeros, which the kernel skips
    row, owner = torch.randint(5, (ROWS,)), torch.randint(2, (ROWS,))
    assert_twins_agree("edge_scores", parts, *rows, *weights, walk, row, owner, *edges)


@given(fans, widths, dtypes, parts)
def test_sparse_product(fans, width, dtype, parts):
    indptr, columns = structure(fans)
    values, weight = torch.randn(sum(fans), dtype=dtype), leaf(dtype, ROWS, width)
    assert_twins_agree("sparse_product", parts, indptr, columns.int(), values, weight)


@given(st.sampled_from([1, 8, 32, 77]), widths, dtypes, parts)
def test_bit_product(features, width, dtype, parts):
    ones = np.random.default_rng(features).random((ROWS, features)) < 0.5
    bits = torch.from_numpy(np.packbits(ones, 1, bitorder="little"))
    assert plain.unpacked(bits, features).tolist() == ones.tolist()
    assert_twins_agree("bit_product", parts, bits, leaf(dtype, features, width))


def test_parts_run_once_each_on_torchs_threads_and_their_errors_surface():
    def failing(part, parts, seen):
        seen.append(part)
        if part == 4:
            raise KeyError(part)

    seen = []
    torch.set_num_threads(2)
    try:
        assert [threads.parts_for(work) for work in (10, 10**9)] == [1, 2]
        threads.run(failing, 4, seen)
        assert sorted(seen) == [0, 1, 2, 3]
        with pytest.raises(KeyError):
            threads.run(failing, 5, seen)
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("module", [fused, plain])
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


def test_dropout_on_inputs_is_the_same_in_any_number_of_parts(monkeypatch):
    def draw():
        torch.manual_seed(0)
        return noise.drop(torch.ones(100, 7), 0.5), noise.drop_bits(bits, 20, 0.5)

    bits = torch.full((10, 3), 15, dtype=torch.uint8)
    whole = draw()
    monkeypatch.setattr(noise, "parts_for", lambda work: 3)
    assert all(map(torch.equal, draw(), whole))


@given(st.integers(0, 2000), st.integers(0, 700), st.sampled_from([0.1, 0.5]))
def test_dropout_on_hidden_units_takes_its_draws_from_torchs_generator(size, before, rate):
    def draw(dropped):
        torch.manual_seed(size)
        torch.rand(before)
        return dropped(), torch.rand(700)

    ours = draw(lambda: fused.dropout(torch.ones(size), rate))
    theirs = draw(lambda: (torch.rand(size, dtype=torch.float64) < 1 - rate) / (1 - rate))
    torch.testing.assert_close(ours, theirs)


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
