"""What makes each method that learns from pairs or walks the method that it is."""

from functools import cache

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from gcensor_core import Graph, Predictor, Spec, fit
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import rows_in
from gcensor_core.spec.grid import expand
from gcensor_core.training import probe
from support import built, same_weights, small_graph, small_spec

GRAPH, ALL = small_graph(), np.arange(60)
NOISE = GRAPH.with_features(np.random.default_rng(0).standard_normal((60, 24)))
LINKED = np.zeros((60, 60), bool)
LINKED[tuple(GRAPH.edge_index)] = True


@cache
def trained(name, lr=0.02):
    """On features that say nothing of the edges, and with one layer, which barely smooths."""
    sizes = {"encoder__hidden": 16, "encoder__layers": 1, "encoder__name": "sage"}
    spec = small_spec(method__name=name, train__epochs=25, train__lr=lr, **sizes)
    return fit(spec, NOISE)


def edge_auc(bundle):
    z, pairs = Predictor(bundle, NOISE).embed(list(ALL)), np.triu_indices(60, 1)
    z -= z.mean(0)
    return roc_auc_score(LINKED[pairs], (z @ z.T)[pairs])


@pytest.mark.parametrize(
    "name", ["gae", "vgae", "gmi", "graphsage_unsupervised", "deepwalk", "node2vec"]
)
def test_linked_nodes_come_to_lie_together(name):
    assert edge_auc(trained(name)) > edge_auc(trained(name, 1e-9)) + 0.15


def step(name, seed=0, **settings):
    torch.manual_seed(0)
    method, loader = built(small_spec(method={"name": name, **settings}), GRAPH)
    torch.manual_seed(seed)
    return method, loader, method.step(loader, ALL, np.random.default_rng(0))


def test_only_vgae_samples_its_embeddings_and_pays_the_kl():
    assert step("gae")[2].total == step("gae", 1)[2].total
    method, loader, loss = step("vgae")
    assert loss.total != step("vgae", 1)[2].total
    mean, log_std = method.encoder.moments(loader.batch(ALL, disjoint=False))
    normal = torch.distributions.Normal
    kl = torch.distributions.kl_divergence(normal(mean, log_std.exp()), normal(0, 1)).sum(2).mean()
    torch.testing.assert_close(loss.total, loss.terms["reconstruction"] + kl / 60)
    assert mean.equal(method.encoder.embed(loader.batch(ALL, disjoint=False))) and mean.min() < 0


def test_gmi_comes_to_recognise_its_neighbours_features():
    bundle = trained("gmi")
    keys = NOISE.x @ bundle.weights["bilinear.weight"].numpy()
    scores = Predictor(bundle, NOISE).embed(list(ALL)) @ keys.T
    assert roc_auc_score((LINKED | np.eye(60, dtype=bool)).ravel(), scores.ravel()) > 0.8


def test_graphsage_weighs_its_negatives_and_reads_only_directions():
    method, loader, loss = step("graphsage_unsupervised", negatives=7)
    torch.testing.assert_close(loss.total, loss.terms["near"] + 7 * loss.terms["noise"])
    for parameter in method.encoder.layers[-1].parameters():
        parameter.data *= 5
    torch.testing.assert_close(method.step(loader, ALL, np.random.default_rng(0)).total, loss.total)


def test_deepwalk_reads_features_only_if_asked_and_is_node2vec_without_bias():
    def weights(graph, **method):
        return fit(small_spec(method=method, train__epochs=2), graph).weights

    plain = weights(GRAPH, name="deepwalk")
    assert same_weights(plain, weights(NOISE, name="deepwalk"))
    assert same_weights(plain, weights(GRAPH, name="node2vec", p=1, q=1))
    assert not same_weights(plain, weights(GRAPH, name="node2vec", p=4))
    both = weights(GRAPH, name="deepwalk", features=True)
    assert both["encoder.vectors"].equal(plain["encoder.vectors"])
    assert both["encoder.classify.weight"][:, 8:].shape == (3, 24)


def test_a_model_of_stored_vectors_is_refused_a_time_split():
    spec = small_spec(method__name="deepwalk", split__kind="time")
    with pytest.raises(InputError, match="cannot score nodes that it was not trained on"):
        fit(spec, small_graph(time=ALL))


def test_a_probe_under_a_time_split_trains_without_the_later_nodes():
    spec, x = small_spec(method__name="dgi", split__kind="time"), GRAPH.x.copy()
    x[45:] = 0
    graphs = [Graph.from_edges(GRAPH.edge_index, v, GRAPH.y, time=ALL) for v in (GRAPH.x, x)]
    assert same_weights(*(fit(spec, graph).weights for graph in graphs))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("class_weights", [None, {"a": 9}])
def test_raw_features_is_scikit_learns_logistic_regression(sparse, class_weights, monkeypatch):
    monkeypatch.setattr(probe, "PENALTIES", (0.01,))
    graph = small_graph(sparse=sparse)
    bundle = fit(small_spec(method__name="raw_features", train__class_weights=class_weights), graph)
    x, rows = Predictor(bundle, graph).embed(list(ALL)), rows_in(bundle.split, "train")
    assert np.array_equal(x, graph.x.toarray() if sparse else graph.x)
    weight = np.where(graph.y[rows] == 0, 9.0 if class_weights else 1.0, 1.0)
    strength = 1 / (0.01 * weight.sum() * x[rows].var(0).sum())
    theirs = LogisticRegression(C=strength, tol=1e-8).fit(x[rows], graph.y[rows], weight)
    assert bundle.weights["encoder.classify.weight"] == pytest.approx(theirs.coef_, abs=0.01)


def test_a_probe_keeps_the_last_epoch_and_validates_only_now_and_then():
    settings = {"train__epochs": 5, "train__probe_every": 3, "train__patience": 1}
    spec, seen = small_spec(method__name="gae", **settings), []
    bundle = fit(spec, GRAPH, lambda epoch: seen.append("val/accuracy" in epoch.curves))
    assert seen == [False, False, True, False, True] and bundle.progress.best_epoch == 5


def test_a_probes_defaults_yield_to_stated_settings_and_stay_with_their_method():
    grid = {"method.name": ["bgrl", "dgi", "supervised"]}
    method = {"name": "bgrl", "protocol": "linear_probe"}
    spec = Spec.parse({"dataset": "d", "method": method, "train": {"lr": 0.5}, "grid": grid})
    found = [
        (s.method.protocol, s.encoder.name, s.encoder.batch_norm, s.train.fanout, s.train.lr)
        for s in (cell.spec for cell in expand(spec))
    ]
    assert found == [
        ("linear_probe", "gcn", True, None, 0.5),
        ("linear_probe", "gcn", False, None, 0.5),
        ("joint", "sage", False, 64, 0.5),
    ]


@pytest.mark.parametrize("name, protocol", [("dgi", "joint"), ("rgcl", "linear_probe")])
def test_a_protocol_that_a_method_lacks_is_refused(name, protocol):
    with pytest.raises(InputError, match=f"method.protocol: {name} has only"):
        small_spec(method={"name": name, "protocol": protocol})
