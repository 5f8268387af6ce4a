"""What every registered method must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gcensor_core import Bundle, Checkpoint, Graph, Predictor, fit
from gcensor_core.data.splits import rows_in
from gcensor_core.ego import ops, twins
from gcensor_core.inference import Inference
from gcensor_core.methods import METHODS
from gcensor_core.model import make_loader, make_method
from support import ENCODERS, needs_cuda, same_weights, small_graph, small_spec, without

pytestmark = pytest.mark.parametrize("name", METHODS)
GRAPH = small_graph()


def gradients(spec, graph, egos, device="cpu"):
    torch.manual_seed(0)
    method = make_method(spec, graph).eval()
    method.refresh(Inference(method, make_loader(spec, graph)), np.array(egos))
    method, others = method.to(device), [20] if method.unlabelled else []
    batch = make_loader(spec, graph, device).batch(
        np.array(egos + others), disjoint=method.disjoint
    )
    method.train().loss(batch, torch.tensor(graph.y[egos], device=device)).total.backward()
    return [parameter.grad for parameter in method.parameters()]


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("egos", [[0, 3, 59], [59]], ids=["mixed", "isolated"])
@pytest.mark.parametrize("layers", [1, 4])
def test_gradients_are_finite(name, encoder, egos, layers):
    spec = small_spec(method__name=name, encoder__name=encoder, encoder__layers=layers)
    found = gradients(spec, GRAPH, egos)
    assert all(gradient.isfinite().all() for gradient in found)
    assert any(gradient.any() for gradient in found)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("sparse", [False, True])
def test_the_plain_torch_path_gives_the_same_step(name, encoder, sparse, monkeypatch):
    step = (
        small_spec(method__name=name, encoder__name=encoder),
        small_graph(sparse=sparse),
        [0, 3, 59],
    )
    with_kernels = gradients(*step)
    monkeypatch.setattr(ops, "on", lambda tensor: twins)
    torch.testing.assert_close(gradients(*step), with_kernels)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_step_stays_on_its_device(name, encoder):
    """Meta tensors hold no data, so reading one back fails, as does mixing in a CPU tensor."""
    spec = small_spec(method__name=name, encoder__name=encoder)
    assert all(gradient.is_meta for gradient in gradients(spec, GRAPH, [0, 3], "meta"))


@needs_cuda
@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("sparse", [False, True])
def test_a_model_trained_on_cuda_serves_on_the_cpu(name, encoder, sparse):
    spec, graph = small_spec(method__name=name, encoder__name=encoder), small_graph(sparse=sparse)
    bundle = fit(spec, graph, device="cuda")
    served = Predictor(replace(bundle, temperature=1), graph).evaluate("val")
    assert served["loss"] == pytest.approx(bundle.progress.best["loss"], rel=1e-3)


def test_it_learns(name):
    bundle = fit(small_spec(method__name=name, train__epochs=30, train__monitor="loss"), GRAPH)
    assert Predictor(bundle, GRAPH).evaluate()["accuracy"] > 0.8


def test_the_seed_alone_decides_the_weights(name):
    spec = small_spec(method__name=name, train__fanout=3, encoder__input_dropout=0.2)
    first = fit(spec, GRAPH)
    torch.rand(3)
    assert same_weights(first.weights, fit(spec, GRAPH).weights)
    assert not same_weights(first.weights, fit(spec.with_values({"seeds": [1]}), GRAPH).weights)


def test_training_reads_no_test_label(name):
    spec = small_spec(method__name=name)
    bundle, y = fit(spec, GRAPH), GRAPH.y.copy()
    test = rows_in(bundle.split, "test")
    y[test] = (y[test] + 1) % 3
    assert same_weights(
        bundle.weights, fit(spec, Graph.from_edges(GRAPH.edge_index, GRAPH.x, y)).weights
    )


@pytest.mark.parametrize("stop", [1, 5, 8])
def test_a_resumed_fit_equals_an_unbroken_one(name, stop, tmp_path):
    spec = small_spec(
        method__name=name, train__epochs=8, train__fanout=3, encoder__input_dropout=0.2
    )
    states, resumed_states = [], []
    whole = fit(spec, GRAPH, lambda epoch: states.append(epoch.checkpoint()))
    states[stop - 1].save(tmp_path / "state")
    resume = Checkpoint.load(tmp_path / "state")
    resumed = fit(spec, GRAPH, lambda epoch: resumed_states.append(epoch.checkpoint()), resume)
    assert resumed.progress == whole.progress
    assert same_weights(resumed.weights, whole.weights)
    for ours, theirs in zip(resumed_states, states[stop:], strict=True):
        assert same_weights(ours.tensors, theirs.tensors)


def test_a_saved_bundle_gives_the_same_answers_as_validation_saw(name, tmp_path):
    bundle = fit(small_spec(method__name=name, train__fanout=3), GRAPH)
    bundle.save(tmp_path / "bundle")
    loaded = Predictor(Bundle.load(tmp_path / "bundle"), GRAPH)
    assert loaded.explain("0") == Predictor(bundle, GRAPH).explain("0")
    uncalibrated = Predictor(replace(loaded.bundle, temperature=1), GRAPH).evaluate("val")
    best = bundle.progress.best
    assert {name: uncalibrated[name] for name in best} == pytest.approx(best, rel=1e-5)


def test_only_mlp_ignores_the_edges(name):
    spec, bare = small_spec(method__name=name), without(GRAPH, GRAPH.edge_index.T)
    assert same_weights(fit(spec, GRAPH).weights, fit(spec, bare).weights) == (name == "mlp")
