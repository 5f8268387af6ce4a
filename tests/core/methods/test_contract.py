"""What every registered method must do, under each of its protocols."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gcensor_core import Bundle, Checkpoint, Graph, Predictor, fit
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import rows_in
from gcensor_core.ego import noise, ops, plain
from gcensor_core.methods import METHODS
from support import (
    ENCODERS,
    built,
    payments_graph,
    same_weights,
    small_graph,
    small_spec,
    without,
)

VARIANTS = [f"{name}/{p}" for name, m in METHODS.built_in.items() for p in m.Config.protocols]
STORE_VECTORS = {"deepwalk/linear_probe", "node2vec/linear_probe", "mvgrl/linear_probe"}
GRAPH = small_graph()
every = pytest.mark.parametrize("variant", VARIANTS)
learning = pytest.mark.parametrize("variant", [v for v in VARIANTS if "raw_features" not in v])


def with_encoders(turn):
    """Our methods meet every encoder. Each rival meets one, and another in each of the tests."""
    pairs = [
        (variant, encoder)
        for row, variant in enumerate(v for v in VARIANTS if "raw_features" not in v)
        for column, encoder in enumerate(ENCODERS)
        if variant.startswith("gcensor") or (row + turn) % len(ENCODERS) == column
    ]
    return pytest.mark.parametrize(("variant", "encoder"), pairs)


def spec_of(variant, **values):
    name, protocol = variant.split("/")
    # Some tests change labels, which would move a stratified split.
    return small_spec(method={"name": name, "protocol": protocol}, split__stratify=False, **values)


@cache
def trained(variant):
    """One fit that samples and drops out, with the state after each of its four epochs."""
    noisy = {"train__fanout": 4, "encoder__input_dropout": 0.2, "train__probe_every": 2}
    spec, states = spec_of(variant, train__batch_size=20, **noisy), []
    return spec, fit(spec, GRAPH, lambda epoch: states.append(epoch.checkpoint())), states


def gradients(spec, graph, egos, device="cpu"):
    torch.manual_seed(0)
    method, loader = built(spec, graph, device)
    method.step(loader, np.array(egos), np.random.default_rng(0)).total.backward()
    found = {name: p.grad for name, p in method.named_parameters() if p.requires_grad}
    if spec.method.probing:
        assert found.pop("encoder.classify.weight") is found.pop("encoder.classify.bias") is None
    return [gradient._values() if gradient.is_sparse else gradient for gradient in found.values()]


def relabelled(rows):
    y = GRAPH.y.copy()
    y[rows] = (y[rows] + np.arange(len(rows))) % 3
    return Graph.from_edges(GRAPH.edge_index, GRAPH.x, y)


@with_encoders(0)
def test_gradients_are_finite_and_not_all_zero(variant, encoder):
    for layers in 4, 1:
        spec = spec_of(variant, encoder__name=encoder, encoder__layers=layers)
        found = gradients(spec, GRAPH, [0, 3, 59])  # 59 is isolated
        assert all(gradient.isfinite().all() for gradient in found)
        assert any(gradient.any() for gradient in found)


@with_encoders(1)
def test_a_batch_of_one_isolated_node_gives_finite_gradients(variant, encoder):
    found = gradients(spec_of(variant, encoder__name=encoder), GRAPH, [59])
    assert found and all(gradient.isfinite().all() for gradient in found)


@with_encoders(2)
def test_the_plain_torch_path_gives_the_same_step(variant, encoder, monkeypatch):
    spec, graphs = spec_of(variant, encoder__name=encoder), (GRAPH, small_graph(sparse=True))
    with_kernels = [gradients(spec, graph, [0, 3, 59]) for graph in graphs]
    assert any(gradient.any() for gradient in with_kernels[0])
    monkeypatch.setattr(ops, "on", lambda tensor: plain)
    monkeypatch.setattr(plain, "dropout", noise.dropout)  # so that the same units drop out
    without_kernels = [gradients(spec, graph, [0, 3, 59]) for graph in graphs]
    torch.testing.assert_close(without_kernels, with_kernels, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    "variant", [v for v in VARIANTS if not v.startswith(("raw_features", "deepwalk", "node2vec"))]
)
def test_a_step_stays_on_its_device(variant):
    """Meta tensors hold no data, so reading one back fails, as does mixing in a CPU tensor.

    They have no sparse form, which the walks' gradients need.
    """
    for encoder in ENCODERS if variant == "gcensor/joint" else ["gcn"]:
        spec = spec_of(variant, encoder__name=encoder)
        assert all(gradient.is_meta for gradient in gradients(spec, GRAPH, [0, 3], "meta"))


@pytest.mark.parametrize("variant", [v for v in VARIANTS if METHODS[v.split("/")[0]].uses_edges])
def test_every_method_that_passes_messages_can_learn_from_edge_data(variant):
    spec, graph = spec_of(variant, inputs__edges=True, train__fanout=4), payments_graph()
    assert all(gradient.is_meta for gradient in gradients(spec, graph, [0, 3], "meta"))
    bundle = fit(spec.with_values({"train.epochs": 1}), graph)
    assert bundle.weights["encoder.edge_layers.0.out.weight"].any()
    served = Predictor(replace(bundle, temperature=1, offsets=()), graph).evaluate("val")
    assert served["loss"] == pytest.approx(bundle.progress.best["loss"], rel=1e-3)


@every
def test_it_learns(variant):
    spec, losses = spec_of(variant, train__epochs=20, train__monitor="loss"), []
    bundle = fit(spec, GRAPH, lambda epoch: losses.append(epoch.curves.get("loss/total")))
    edges_alone = variant.startswith(("deepwalk", "node2vec"))
    assert Predictor(bundle, GRAPH).evaluate()["accuracy"] > (0.6 if edges_alone else 0.8)
    assert losses == [None] if "raw_features" in variant else np.mean(losses[-5:]) < losses[0]


@learning
def test_the_seed_alone_decides_the_weights(variant):
    spec, first, _ = trained(variant)
    torch.rand(3)
    assert same_weights(first.weights, fit(spec, GRAPH).weights)
    other = fit(spec.with_values({"seeds": [1], "train.probe_every": 9}), GRAPH)
    assert not same_weights(first.weights, other.weights)


@every
def test_training_reads_no_test_label(variant):
    spec, bundle, _ = trained(variant)
    other = relabelled(rows_in(bundle.split, "test"))
    assert same_weights(bundle.weights, fit(spec, other).weights)


@pytest.mark.parametrize("variant", [v for v in VARIANTS if v.endswith("linear_probe")])
def test_under_a_probe_labels_reach_only_the_classifier(variant):
    spec, bundle, _ = trained(variant)
    other = fit(spec, relabelled(np.arange(60))).weights
    changed = {name for name, value in bundle.weights.items() if not value.equal(other[name])}
    assert changed == {"encoder.classify.weight", "encoder.classify.bias"}


@every
def test_a_resumed_fit_equals_an_unbroken_one(variant, tmp_path):
    spec, whole, states = trained(variant)
    for stop in {1, (len(states) + 2) // 2, len(states)}:
        states[stop - 1].save(tmp_path / "state")
        resume, later = Checkpoint.load(tmp_path / "state"), []
        resumed = fit(spec, GRAPH, lambda epoch, to=later: to.append(epoch.checkpoint()), resume)
        assert resumed.progress == whole.progress
        assert same_weights(resumed.weights, whole.weights)
        for ours, theirs in zip(later, states[stop:], strict=True):
            assert same_weights(ours.tensors, theirs.tensors)


@every
def test_a_saved_bundle_gives_the_same_answers_as_validation_saw(variant, tmp_path):
    _, bundle, _ = trained(variant)
    bundle.save(tmp_path / "bundle")
    loaded = Predictor(Bundle.load(tmp_path / "bundle"), GRAPH)
    assert loaded.bundle.spec.model_dump() == bundle.spec.model_dump()
    assert loaded.explain("0") == Predictor(bundle, GRAPH).explain("0")
    uncalibrated = Predictor(replace(loaded.bundle, temperature=1, offsets=()), GRAPH).evaluate(
        "val"
    )
    best = bundle.progress.best
    assert {name: uncalibrated[name] for name in best} == pytest.approx(best, rel=1e-3, abs=1e-5)


@every
def test_everything_that_the_service_asks_is_answered(variant):
    predictor = Predictor(trained(variant)[1], GRAPH)
    passes_messages = METHODS[variant.partition("/")[0]].uses_edges
    assert (predictor.quality().faithfulness is not None) == passes_messages
    assert any(edge.effect for edge in predictor.explain("0").edges) == passes_messages
    assert predictor.explain_pyg("0").edge_effect.any() == passes_messages
    assert np.array_equal(*predictor.embed(["3", "0", "3"])[::2])


@every
def test_it_scores_a_new_node_or_says_that_it_cannot(variant):
    predictor = Predictor(trained(variant)[1], GRAPH)
    twin = [{"id": "twin", "features": {"x": GRAPH.x[59].tolist()}}]  # of the isolated node
    if variant in STORE_VECTORS:
        with pytest.raises(InputError, match="cannot score a new one"):
            predictor.predict(["twin"], new_nodes=twin)
        assert "stores a vector" in " ".join(predictor.explain("0").warnings)
        assert "stores a vector" in predictor.predict(["0"], [("0", "1")]).warnings[0]
    else:
        new, old = predictor.predict(["twin", "59"], new_nodes=twin).predictions
        assert new.probabilities == pytest.approx(old.probabilities)


@every
def test_only_the_features_only_methods_ignore_the_edges(variant):
    spec, bundle, _ = trained(variant)
    bare = fit(spec.with_values({"train.probe_every": 9}), without(GRAPH, GRAPH.edge_index.T))
    assert same_weights(bundle.weights, bare.weights) == variant.startswith(("mlp", "raw_"))


class Largest(TorchDispatchMode):
    entries = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        out = function(*args, **(kwargs or {}))
        sizes = [t.numel() for t in tree_leaves(out) if torch.is_tensor(t) and not t.is_sparse]
        self.entries = max([self.entries, *sizes])
        return out


@learning
def test_no_tensor_is_nodes_by_nodes(variant):
    graph, spec = small_graph(nodes=3000, edges=3000), spec_of(variant, train__fanout=8)
    whole_graph = spec.method.probing and METHODS[spec.method.name].uses_edges
    with Largest() as seen:
        gradients(spec, graph, range(3000 if whole_graph else 256))
    assert 0 < seen.entries < 3000**2 / 4
