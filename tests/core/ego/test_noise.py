import numpy as np
import pytest
import torch

from gcensor_core.ego import fused, noise, plain
from gcensor_core.kernels import dropout


@pytest.mark.parametrize("drop", [fused.drop, fused.dropout, plain.drop])
def test_dropout_is_unbiased_independent_and_seeded(drop):
    def draws(seed):
        torch.manual_seed(seed)
        return torch.stack([drop(torch.ones(500, 200), 0.2) for _ in range(2)])

    assert draws(0).unique().tolist() == [0, 1.25]
    dropped, following = draws(0) == 0
    assert dropped.float().mean() == pytest.approx(0.2, abs=0.01)
    for other in (following, draws(1)[0] == 0, dropped.roll(1, 0), dropped.roll(1, 1)):
        assert (dropped & other).float().mean() == pytest.approx(0.04, abs=0.005)
    assert torch.equal(draws(0), draws(0))


def test_masks_are_not_shifted_copies_even_when_their_counters_overlap():
    size = 2**16
    masks = np.empty((20, size))
    for start, high in enumerate(np.random.default_rng(0).integers(2**31, size=len(masks))):
        dropout.of_values(np.ones(size), 0.5, int(high) << 32 | start, masks[start])
    first, *others = np.fft.rfft(masks - 1)
    at_every_shift = np.fft.irfft(first * np.conj(others)) / size
    assert np.abs(at_every_shift).max() < 0.03


def test_the_gradient_passes_through_the_units_that_stay():
    hidden = torch.ones(7, 30, dtype=torch.float64, requires_grad=True)
    out = fused.dropout(hidden.T, 0.5)
    out.sum().backward()
    assert torch.equal(hidden.grad.T, out.detach())


def test_packed_rows_lose_the_same_inputs_as_dense_ones():
    ones = np.random.default_rng(0).random((10, 20)) < 0.7
    torch.manual_seed(0)
    dense = noise.drop(torch.from_numpy(ones).float(), 0.5)
    torch.manual_seed(0)
    bits = noise.drop_bits(torch.from_numpy(np.packbits(ones, 1, bitorder="little")), 20, 0.5)
    assert torch.equal(plain.unpacked(bits, 20) > 0, dense > 0)
