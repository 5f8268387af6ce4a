"""A fit's cost, and the limits on it."""

import queue

import numpy as np
import pytest
import torch

from gcensor_core import Spec, load_dataset
from gcensor_core.spec.resources import Resources
from gcensor_core.training import cost, limits
from gcensor_core.training.allocator import release_memory
from gcensor_core.training.limits import GB, Watch, refused_memory
from gcensor_service.workers.class_mix import describe_split
from live import QUICK

BLOCK = 200_000_000


def peak_of(size):
    release_memory()
    with Watch(Resources(), pytest.fail) as watch:
        np.ones(size, np.uint8)
    return watch.peak_gb


def test_the_peak_is_that_of_the_block_and_not_of_an_earlier_one():
    large, small = peak_of(BLOCK), peak_of(1)
    assert large - small == pytest.approx(BLOCK / GB, rel=0.2)


@pytest.mark.parametrize("by_kernel", [True, False])
def test_a_memory_limit_is_noticed_while_the_work_goes_on(monkeypatch, by_kernel):
    if not by_kernel:
        monkeypatch.setattr(limits, "_reset_high_water_mark", lambda: False)
    breaches = queue.Queue()
    with Watch(Resources(memory_gb=peak_of(1) + BLOCK / GB / 2), breaches.put):
        assert breaches.empty()
        held = np.ones(BLOCK, np.uint8)
        assert breaches.get().kind == "out_of_memory"
        del held


def test_a_time_limit_is_noticed_while_the_work_goes_on():
    breaches = queue.Queue()
    with Watch(Resources(minutes=1e-6), breaches.put):
        assert breaches.get().kind == "out_of_time"


@pytest.mark.parametrize("allocate", [np.empty, torch.empty, bytearray])
def test_a_refused_allocation_is_out_of_memory(allocate):
    with pytest.raises((MemoryError, RuntimeError)) as caught:
        allocate(2**58)
    assert refused_memory(caught.value).kind == "out_of_memory"


def test_only_the_allocators_errors_are_out_of_memory():
    assert refused_memory(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"))
    assert not refused_memory(RuntimeError("shapes cannot be multiplied"))
    assert not refused_memory(KeyError("out of memory"))


def test_a_fit_reports_its_median_epoch_and_the_split_that_it_used():
    graph, epochs = load_dataset("planted"), []
    spec = Spec.parse(QUICK | {"method": {"name": "mlp"}})
    bundle, found = cost.measured_fit(spec, graph, epochs.append, pytest.fail)
    assert found["seconds_per_epoch"] == sorted(epoch.curves["seconds"] for epoch in epochs)[1]
    assert found["epochs"] == 3 and "peak_gpu_memory_gb" not in found

    split = describe_split(bundle.split, graph, 0)
    assert split.class_mix["test"] == {
        label: ((graph.y == index) & (bundle.split == 2)).sum()
        for index, label in enumerate(graph.classes)
    }
    swapped = np.where(bundle.split < 0, bundle.split, 2 - bundle.split)
    assert describe_split(swapped, graph, 0).fingerprint != split.fingerprint
