"""What training does for a GPU. All that can be is tested without one too."""

import threading

import numpy as np
import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.kernels.devices import ahead
from gcensor_core.methods.base import Method
from gcensor_core.training import loop
from support import ENCODERS, built, needs_cuda, same_weights, small_graph, small_spec

GRAPH = small_graph()


def test_the_next_item_is_made_while_one_is_in_use():
    made = [threading.Event() for _ in range(3)]

    def items():
        for number, event in enumerate(made):
            event.set()
            yield number
        raise KeyError

    found = ahead(items())
    assert next(found) == 0 and made[1].wait(60) and not made[2].is_set()
    assert [next(found), next(found)] == [1, 2]
    with pytest.raises(KeyError):
        next(found)


def test_sampling_ahead_changes_no_weight(monkeypatch):
    spec, threads, draw = small_spec(train__fanout=3, train__epochs=2), set(), Method.draw
    in_turn = fit(spec, GRAPH)
    monkeypatch.setattr(loop, "is_cpu", lambda device: False)
    monkeypatch.setattr(
        Method, "draw", lambda *given: threads.add(threading.get_ident()) or draw(*given)
    )
    assert same_weights(fit(spec, GRAPH).weights, in_turn.weights)
    assert threads and threading.get_ident() not in threads


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_mixed_precision_changes_a_fit_a_little(device):
    full, mixed = (
        fit(small_spec(train__mixed_precision=mixed), GRAPH, device=device)
        for mixed in (False, True)
    )
    assert not same_weights(full.weights, mixed.weights)
    assert {weight.dtype for weight in mixed.weights.values()} == {torch.float32}
    losses = [Predictor(bundle, GRAPH).evaluate()["loss"] for bundle in (full, mixed)]
    assert losses[1] == pytest.approx(losses[0], abs=0.05)


@needs_cuda
@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("name", ["gcensor", "gcensor_paper", "supervised"])
def test_a_step_on_cuda_never_waits_for_the_gpu(name, encoder):
    spec, rng = small_spec(method__name=name, encoder__name=encoder), np.random.default_rng(0)
    method, loader = built(spec, small_graph(sparse=True), "cuda")
    optimiser = method.make_optimiser(0.01, 0.01)
    try:
        for mode in ("default", "error"):  # the first step sends the features
            torch.cuda.set_sync_debug_mode(mode)
            loss = method.step(loader, np.arange(16), rng).total
            loss.backward()
            optimiser.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
