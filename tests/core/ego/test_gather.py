"""Every form of a batch's features gives the same numbers."""

import gc

import numpy as np
import pytest
import scipy.sparse as sp
import torch

from gcensor_core.ego import gather
from gcensor_core.ego.gather import gather_rows
from gcensor_core.ego.projected import ProjectedRows, Projections
from gcensor_core.ego.rows import BitRows, DenseRows, SparseRows

NODES = np.array([5, 0, 29, 5])


def binary():
    return (np.random.default_rng(0).random((30, 77)) < 0.4).astype(np.float32)


def gathered(x, device="cpu", **options):
    return gather_rows(x, NODES, device, torch.float32, **options)


def projected(x, numbers):
    return ProjectedRows(NODES, Projections(x, "cpu", torch.float32, numbers))


@pytest.mark.parametrize(
    ("make", "form"),
    [
        (gathered, BitRows),
        (lambda x: gathered(sp.csr_array(x)), SparseRows),
        (lambda x: projected(x, 0), ProjectedRows),
        (lambda x: projected(x, 1000), ProjectedRows),
    ],
)
def test_a_form_equals_the_dense_rows(make, form, monkeypatch):
    monkeypatch.setattr(gather, "CHUNK", 600)
    x, weight, scale = binary(), torch.nn.Parameter(torch.randn(77, 9)), torch.randn(77)
    rows, plain = make(x), DenseRows(torch.from_numpy(x[NODES]))
    assert type(rows) is form
    for ours, theirs in ((rows, plain), (rows.scale_columns(scale), plain.scale_columns(scale))):
        for count in (None, 2):
            torch.testing.assert_close(ours.dense(count), theirs.dense(count))
            torch.testing.assert_close(ours.project(weight, count), theirs.project(weight, count))


def test_bits_drop_out_as_the_dense_rows_would():
    def dropped(rows):
        torch.manual_seed(0)
        return rows.dropout(0.4).dense()

    x = binary()
    assert 0 < dropped(gathered(x)).count_nonzero() < x[NODES].sum()
    torch.testing.assert_close(dropped(gathered(x)), dropped(DenseRows(torch.from_numpy(x[NODES]))))


def test_one_other_value_anywhere_keeps_the_rows_dense(monkeypatch):
    monkeypatch.setattr(gather, "CHUNK", 600)
    x = binary()
    x[-1, -1] = 0.5
    assert type(gathered(x)) is DenseRows


def test_projections_keep_to_their_budget():
    rows, weights = projected(binary(), 30 * 20), torch.randn(3, 77, 9)
    for weight in weights:
        rows.project(torch.nn.Parameter(weight), None)
    assert rows.projections.nbytes == 2 * 30 * 9 * 4


def test_features_are_sent_to_a_device_once_if_they_fit_and_leave_with_their_matrix(monkeypatch):
    sent, resident = [], gather._resident
    monkeypatch.setattr(gather, "_resident", lambda *both: sent.append(1) or resident(*both))
    x = sp.csr_array(binary())
    assert all(gathered(x, "meta").values.shape == (4, 77) for _ in range(2)) and len(sent) == 1
    key = id(x), "meta"
    assert gather._derived[key].shape == (30, 77)
    del x
    gc.collect()
    assert key not in gather._derived

    monkeypatch.setattr(gather, "has_room", lambda device, size: False)
    rows = gathered(sp.csr_array(binary()), "meta")
    assert type(rows) is SparseRows and rows.project(torch.ones(77, 3, device="meta"), 2).is_meta
