"""The joint losses, which of their terms trains what, and the learned scorer's switches."""

import numpy as np
import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.base.errors import InputError
from gcensor_core.inference.inference import Inference
from gcensor_core.spec.model import make_loader, make_method
from support import ENCODERS, same_weights, small_graph, small_spec

GRAPH = small_graph()
SHARED = {"alpha": 0.7, "beta": 0.3, "margin": 0.5, "tau": 0.2, "temperature": 0.5}
LABELLED, UNLABELLED = np.array([0, 7, 30, 59]), np.array([3, 11, 12, 40])


def prepared(config, encoder):
    spec = small_spec(method=config | SHARED, encoder__name=encoder, inputs__labels=False)
    method = make_method(spec, GRAPH).double().eval()
    inference = Inference(method, make_loader(spec, GRAPH, dtype=torch.float64))
    method.refresh(inference, LABELLED)
    return method, inference


def views(method, batch, score):
    """Probabilities on the three views, one at a time, with gradients flowing everywhere."""
    torch.manual_seed(1)
    noise = torch.rand_like(score)
    keep = torch.sigmoid((noise.log() - (1 - noise).log() + score) / SHARED["temperature"])
    return [method.encoder(batch, mask)[0].exp() for mask in (None, keep, 1 - keep)]


def risks(p, y):
    return -p[range(len(y)), y].log()


def rank(positive, negative, y):
    return (risks(positive, y).mean() - risks(negative, y).mean() + SHARED["margin"]).clamp(min=0)


def contrast(raw, positive, negative):
    def similarity(q):
        middle = (raw + q) / 2
        return 1 - ((raw * (raw / middle).log()).sum(1) + (q * (q / middle).log()).sum(1)) / 2

    near, far = ((similarity(view) / SHARED["tau"]).exp() for view in (positive, negative))
    return -(near / (near + far)).log().mean()


def loss_of(method, batch, y):
    torch.manual_seed(1)
    loss = method.loss(batch, y)
    loss.total.backward()
    return loss


def assert_follows(part, objective):
    wanted = torch.autograd.grad(objective, list(part.parameters()), retain_graph=True)
    torch.testing.assert_close([p.grad for p in part.parameters()], list(wanted))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_papers_scorer_follows_equation_9_and_its_encoder_never_the_rank_term(encoder):
    method, inference = prepared({"name": "gcensor_paper"}, encoder)
    batch, y = inference.loader.batch(LABELLED), torch.tensor(GRAPH.y[LABELLED])
    score = method.scorer(batch)
    raw, positive, negative = views(method, batch, score)
    t = {
        "prediction": risks(raw, y).mean(),
        "sufficiency": risks(positive, y).mean(),
        "rank": rank(positive, negative, y),
        "size": score.sigmoid().mean(),
        "contrast": contrast(raw, positive, negative),
    }
    assert t["rank"] > 0

    loss = loss_of(method, batch, y)
    equation_9 = t["sufficiency"] + t["rank"] + 0.7 * t["size"]
    torch.testing.assert_close(loss.terms, t)
    torch.testing.assert_close(loss.total, t["prediction"] + equation_9 + 0.3 * t["contrast"])
    assert_follows(method.scorer, equation_9)
    assert_follows(method.encoder, t["prediction"] + t["sufficiency"] + 0.3 * t["contrast"])


@pytest.mark.parametrize("encoder", ENCODERS)
def test_gcensors_scorer_learns_from_every_ego_and_its_encoder_from_confident_ones(encoder):
    weights = {"prediction": 0.9, "sufficiency": 0.8, "rank": 1.3, "pseudo": 0.6}
    method, inference = prepared(weights, encoder)
    belief, guess = inference.beliefs(UNLABELLED)[:, 0].max(1)
    method.config = method.config.model_copy(update={"confidence": belief.quantile(0.5).item()})
    batch = inference.loader.batch(np.concatenate([LABELLED, UNLABELLED]))
    y = torch.tensor(GRAPH.y[LABELLED])
    both = torch.cat([y, guess])

    score = method.scorer(batch) + method.evidence(batch, inference.beliefs(batch.nodes))
    raw, positive, negative = views(method, batch, score)
    theta, own = score.sigmoid(), batch.target < len(both)
    t = {
        "prediction": risks(raw, y).mean(),
        "sufficiency": risks(positive, y).mean(),
        "contrast": contrast(raw[:4], positive[:4], negative[:4]),
        "pseudo": risks(positive[4:], guess)[belief.topk(2).indices].sum() / 4,
        "rank": rank(positive, negative, both),
        "size": (theta[own].mean() - 0.4).abs() + (theta[~own].mean() - 0.4).abs(),
    }
    assert t["rank"] > 0

    torch.testing.assert_close(loss_of(method, batch, y).terms, t)
    for_scorer = 0.8 * risks(positive, both).mean() + 1.3 * t["rank"] + 0.7 * t["size"]
    assert_follows(method.scorer, for_scorer)
    assert_follows(method.evidence, for_scorer)
    supervised = 0.9 * t["prediction"] + 0.8 * t["sufficiency"]
    assert_follows(method.encoder, supervised + 0.3 * t["contrast"] + 0.6 * t["pseudo"])


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize("keep", [0.2, 0.7])
def test_the_budget_holds_every_hop_near_its_share(keep, evidence):
    spec, curves = small_spec(method__keep=keep, method__evidence=evidence, train__epochs=20), []
    bundle = fit(spec, GRAPH, lambda epoch: curves.append(epoch.curves))
    for hop in (1, 2):
        late = np.mean([figures[f"theta/hop{hop}"] for figures in curves[-5:]])
        assert late == pytest.approx(keep, abs=0.1)
    assert Predictor(bundle, GRAPH).quality("val").scorer.kept == pytest.approx(
        [keep] * 2, abs=0.03
    )


def test_an_overall_budget_holds_for_all_hops_together():
    spec = small_spec(method__budget="overall", inputs__labels=False)
    predictor = Predictor(fit(spec, GRAPH), GRAPH)
    answers = [predictor.explain(row) for row in np.flatnonzero(predictor.bundle.split == 1)]
    kept = np.mean([edge.view == "positive" for answer in answers for edge in answer.edges])
    assert kept == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(
    "switch",
    [
        *["prediction", "sufficiency", "rank", "alpha", "beta", "pseudo", "unlabelled"],
        *["evidence", "features", "walk"],
    ],
)
def test_each_term_and_input_can_be_switched_off(switch):
    config = {"confidence": 0, "margin": 5, "unlabelled": 1, "sufficiency": 1, "beta": 0.1}
    whole, less = (fit(small_spec(method=c), GRAPH) for c in (config, config | {switch: 0}))
    assert not same_weights(whole.weights, less.weights)
    assert Predictor(less, GRAPH).explain("0").edges[0].probability is not None


def test_random_views_keep_the_pseudo_labels_and_have_no_scorer():
    curves = []
    spec = small_spec(method={"views": "random", "confidence": 0, "unlabelled": 1})
    bundle = fit(spec, GRAPH, lambda epoch: curves.append(epoch.curves))
    assert curves[-1]["loss/pseudo"] > 0 and curves[-1]["theta/hop2"] == pytest.approx(0.4)
    assert Predictor(bundle, GRAPH).explain("0").edges[0].probability is None
    with pytest.raises(InputError, match=r"method\.predict_on: Random views"):
        spec.with_values({"method.predict_on": "positive"})
