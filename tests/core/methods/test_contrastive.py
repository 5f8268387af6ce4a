"""What makes each contrastive rival the method that it is."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch_geometric.data import Data
from torch_geometric.transforms import GDC

from gcensor_core import Graph, Predictor, fit
from gcensor_core.data.algorithms.centrality import centrality
from gcensor_core.data.algorithms.diffusion import diffusion
from gcensor_core.methods.rgcl import draw_nodes
from gcensor_core.nn import infonce
from gcensor_core.nn.augment import drop_edges, mask_features, shuffle_features
from support import built, edge_nodes, small_graph, small_spec

GRAPH, ALL = small_graph(), np.arange(60)
PROBE = {"protocol": "linear_probe"}


def ready(name, graph=GRAPH, egos=ALL, **settings):
    spec = small_spec(method={"name": name, **settings}, encoder__dropout=0, inputs__labels=False)
    method, loader = built(spec, graph)
    return method, loader.batch(egos, disjoint=method.disjoint)


def labels(batch):
    return torch.tensor(GRAPH.y[batch.egos])


def test_infonce_has_negatives_within_and_across_views(monkeypatch):
    a, b = (torch.randn(7, 5, requires_grad=True) for _ in range(2))

    def side(u, v):
        across, within = ((F.normalize(u) @ F.normalize(w).T / 0.4).exp() for w in (v, u))
        return -(across.diag() / (across.sum(1) + within.sum(1) - within.diag())).log().mean()

    expected = (side(a, b) + side(b, a)) / 2
    torch.testing.assert_close(infonce.info_nce(a, b, 0.4), expected)
    monkeypatch.setattr(infonce, "ENTRIES", 30)
    chunked = infonce.info_nce(a, b, 0.4)
    torch.testing.assert_close(chunked, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss, (a, b)) for loss in (chunked, expected)))


def test_a_node_meets_only_its_own_pool():
    a, b = torch.randn(2, 8, 5)
    halves = infonce.info_nce(a[:4], b[:4], 0.4) + infonce.info_nce(a[4:], b[4:], 0.4)
    torch.testing.assert_close(infonce.info_nce(a, b, 0.4, pool=4), halves / 2)


@pytest.mark.parametrize("sparse", [False, True])
def test_views_drop_whole_edges_and_whole_columns(sparse):
    _, batch = ready("grace", small_graph(sparse=sparse))
    masks = torch.stack([drop_edges(batch, 0.3) for _ in range(50)])
    assert masks.mean() == pytest.approx(0.7, abs=0.02)
    assert masks.equal(masks[:, batch.host_reverse])
    before, after = batch.x.dense(), mask_features(batch, 24, 0.5).x.dense()
    kept = after.any(0)
    assert 0 < kept.sum() < 24 and after.equal(before * kept)


@pytest.mark.parametrize("name", ["grace", "gca", "bgrl"])
def test_features_are_masked_by_default_only_under_the_probe(name):
    assert ready(name)[0].config.views == [(0.2, 0), (0.4, 0)]
    assert ready(name, **PROBE, edge_drop=0.5)[0].config.views == [(0.5, 0.1), (0.5, 0.2)]


@pytest.mark.parametrize("name", ["grace", "gca", "bgrl", "mvgrl", "rgcl"])
def test_joint_adds_the_weighted_contrast_to_the_supervised_loss(name):
    method, batch = ready(name, weight=0.7)
    loss, plain = (
        method.loss(batch, labels(batch)),
        F.nll_loss(method.encoder(batch)[0], labels(batch)),
    )
    assert loss.terms["contrast"] > 0
    torch.testing.assert_close(loss.total, plain + 0.7 * loss.terms["contrast"])


@pytest.mark.parametrize(
    "kind, reference",
    [
        ("degree", lambda graph: dict(graph.degree)),
        ("pagerank", lambda graph: nx.pagerank(graph, tol=1e-10, max_iter=500)),
        ("eigenvector", nx.eigenvector_centrality_numpy),
    ],
)
def test_centralities_are_networkxs(kind, reference):
    karate = nx.Graph(nx.karate_club_graph().edges)
    graph = Graph.from_edges(np.array(karate.edges).T, np.eye(34), np.arange(34) % 2)
    ours, theirs = centrality(graph, kind), np.array([reference(karate)[n] for n in range(34)])
    assert ours / ours.sum() == pytest.approx(theirs / theirs.sum(), rel=1e-4)


@pytest.mark.parametrize("kind", ["degree", "pagerank", "eigenvector"])
def test_gca_follows_the_slides_formulas(kind):
    x = (GRAPH.x > 1.5) * (np.arange(24) > 0)  # no node has feature 0
    method, batch = ready("gca", GRAPH.with_features(x), centrality=kind, cutoff=0.5)
    central = centrality(GRAPH, kind)

    def chances(weights):
        s = np.log(weights)
        return np.minimum((s.max() - s) / (s.max() - s.mean()) * 0.4, 0.5)

    of_edges = method.edge_chances(batch, 0.4)
    assert of_edges == pytest.approx(chances(central[edge_nodes(batch)].mean(0)))
    assert (of_edges.min(), of_edges.max()) == (0, 0.5)
    assert method.feature_chances(0.4)[1:] == pytest.approx(chances(central @ x[:, 1:]), abs=1e-5)


def test_gca_is_uniform_where_every_edge_is_as_central():
    ring = Graph.from_edges(np.stack([ALL, (ALL + 1) % 60]), GRAPH.x, GRAPH.y)
    method, batch = ready("gca", ring)
    assert set(method.edge_chances(batch, 0.3)) == {0.3}


def test_each_ablation_of_gca_is_another_method_and_the_last_is_grace():
    def contrast(name, **settings):
        torch.manual_seed(0)
        method, batch = ready(name, **PROBE, feature_drop=0.5, **settings)
        return method.contrast(batch).item()

    schemes = ["adaptive", "uniform"]
    found = [contrast("gca", topology=t, attributes=a) for t in schemes for a in schemes]
    assert len(set(found)) == 4 and found[-1] == contrast("grace")


def test_bgrls_target_follows_slowly_then_stops_and_takes_no_gradient():
    method, batch = ready("bgrl", momentum=0.9, momentum_steps=2)
    fast, slow = (next(model.parameters()) for model in (method.encoder, method.target))
    fast.data += 1
    gaps = []
    for _ in range(3):
        method.contrast(batch).backward()
        gaps.append((fast - slow).mean().item())
    assert gaps == pytest.approx([0.9, 0.9 * 0.95, 0.9 * 0.95])
    assert slow.grad is None and fast.grad.any()


def test_bgrl_has_no_negatives():
    method, _ = ready("bgrl", edge_drop=0)
    one, other, both = (
        method.contrast(ready("bgrl", egos=np.array(egos))[1]) for egos in ([0], [7], [0, 7])
    )
    torch.testing.assert_close(both, (one + other) / 2)


def test_the_diffusion_is_pygs_exact_one_cut_to_its_top():
    options = {"method": "ppr", "alpha": 0.2}, {"method": "threshold", "eps": 1e-12}
    exact = GDC(1, "sym", "row", *options)(
        Data(edge_index=torch.tensor(GRAPH.edge_index), num_nodes=60)
    )
    expected = np.zeros((60, 60))
    expected[tuple(exact.edge_index)] = exact.edge_attr
    assert diffusion(GRAPH, 0.2, 60, 1e-8).toarray() == pytest.approx(expected, abs=1e-5)
    top = diffusion(GRAPH, 0.2, 5)
    assert np.diff(top.indptr).max() == 5 and top.sum(1) == pytest.approx(1)
    assert (expected * (top.toarray() > 0)).sum() > 0.99 * np.sort(expected)[:, -5:].sum()


def test_mvgrl_sets_each_views_nodes_against_the_others_summary(monkeypatch):
    method, batch = ready("mvgrl")
    calls, loss = [], method.infomax.loss
    monkeypatch.setattr(method.infomax, "loss", lambda *z: calls.append(z) or loss(*z))
    method.contrast(batch)
    (local, _, of_diffused), (diffused, shuffled, of_local) = calls
    spread = torch.tensor(diffusion(GRAPH, 0.2, 64) @ GRAPH.x)
    torch.testing.assert_close(diffused, method.activation(spread @ method.project.weight))
    torch.testing.assert_close(local, method.encoder.embed(batch)[0])
    torch.testing.assert_close(
        [of_local, of_diffused], [z.mean(0).sigmoid() for z in (local, diffused)]
    )
    assert not shuffled.allclose(diffused)


def test_mvgrls_probe_reads_both_views():
    bundle = fit(small_spec(method={"name": "mvgrl", **PROBE}), GRAPH)
    one_view = replace(bundle, weights=bundle.weights | {"encoder.diffused": torch.zeros(60, 8)})
    assert not np.allclose(*(Predictor(b, GRAPH).embed(["0"]) for b in (bundle, one_view)))


def test_dgi_tells_real_nodes_from_shuffled_ones_by_the_summary():
    method, batch = ready("dgi")
    torch.manual_seed(1)
    fake = shuffle_features(batch, GRAPH)
    assert not fake.x.values.equal(batch.x.values)
    assert sorted(fake.x.values.tolist()) == sorted(batch.x.values.tolist())
    real, fake = (method.encoder.embed(b)[0] for b in (batch, fake))
    key = method.infomax.weight @ real.mean(0).sigmoid()
    torch.manual_seed(1)
    expected = F.softplus(-real @ key).mean() + F.softplus(fake @ key).mean()
    torch.testing.assert_close(method.loss(batch, None).total, expected)


@pytest.mark.parametrize("term", ["prediction", "contrast", "similarity"])
def test_autogcls_generators_make_hard_choices_and_learn_from_each_term(term):
    method, batch = ready("autogcl")
    assert set(method.choices(batch).round(decimals=5).flatten().tolist()) == {0, 1}
    method.loss(batch, labels(batch)).terms[term].backward()
    learnt = [g.out[-1].weight.grad.any() for g in method.generators]
    assert any(learnt) if term == "contrast" else all(learnt)  # it may pair the raw graph


def test_autogcls_generators_come_to_disagree():
    spec, agreement = small_spec(method__name="autogcl", train__epochs=15), []
    fit(spec, GRAPH, lambda epoch: agreement.append(epoch.curves["loss/similarity"]))
    assert agreement[-1] < agreement[0] / 2


def test_rgcl_draws_a_share_of_each_ego_graph_in_proportion_to_the_attribution():
    _, batch = ready("rgcl", egos=np.array([0, 7, 59]))
    owner, weight = batch.owner[3:], 1 + 3 * (torch.arange(len(batch.owner)) % 2.0)
    drawn = draw_nodes(batch, weight.log().expand(2000, -1), 0.05)[:, 3:]
    for ego in range(2):
        assert set(drawn[:, owner == ego].sum(1).tolist()) == {
            round(0.05 * int((owner == ego).sum()))
        }
    heavy = weight[3:] > 1
    assert 3.4 < drawn[:, heavy].mean() / drawn[:, ~heavy].mean() < 4.4


def test_rgcls_complement_is_weighted_by_what_the_rationale_leaves():
    method, batch = ready("rgcl", keep=1)
    one, other, complement = method.masks(batch)
    torch.testing.assert_close([one, one], [other, 1 - complement])
    method.contrast(batch).backward()
    assert method.generator.out[-1].weight.grad.any()
    torch.manual_seed(0)
    assert ready("rgcl", keep=1, independence=9)[0].contrast(batch) > method.contrast(batch) + 9
