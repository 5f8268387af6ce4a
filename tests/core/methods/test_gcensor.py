"""The joint loss, and which of its terms trains what."""

import numpy as np
import pytest
import torch

from gcensor_core import fit
from gcensor_core.model import make_loader, make_method
from support import ENCODERS, small_graph, small_spec

ALPHA, BETA, MARGIN, TAU = 0.7, 0.3, 0.5, 0.2


def literal_terms(method, batch, y):
    """The paper's formulas, one view at a time, with gradients flowing everywhere."""
    score = method.training_scores(batch)
    noise = torch.rand_like(score)
    keep = torch.sigmoid((noise.log() - (1 - noise).log() + score) / 0.5)
    raw, positive, negative = (method.encoder(batch, m)[0].exp() for m in (None, keep, 1 - keep))

    def risk(p):
        return -p[range(len(y)), y].log().mean()

    def similarity(q):
        middle = (raw + q) / 2
        return 1 - ((raw * (raw / middle).log()).sum(1) + (q * (q / middle).log()).sum(1)) / 2

    near, far = (similarity(positive) / TAU).exp(), (similarity(negative) / TAU).exp()
    theta, own = score.sigmoid(), batch.target < len(y)
    budget = (theta[own].mean() - 0.4).abs() + (theta[~own].mean() - 0.4).abs()
    return {
        "prediction": risk(raw),
        "sufficiency": risk(positive),
        "rank": torch.clamp(-risk(negative) + risk(positive) + MARGIN, min=0),
        "size": budget if method.config.name == "gcensor" else theta.mean(),
        "contrast": -(near / (near + far)).log().mean(),
    }


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("name", ["gcensor_paper", "gcensor"])
def test_the_scorer_follows_equation_9_and_the_encoder_never_the_rank_term(name, encoder):
    config = {"alpha": ALPHA, "beta": BETA, "margin": MARGIN, "tau": TAU, "temperature": 0.5}
    spec, graph = small_spec(method={"name": name, **config}, encoder__name=encoder), small_graph()
    method = make_method(spec, graph).double().eval()
    loader, egos = make_loader(spec, graph, dtype=torch.float64), np.array([0, 7, 30, 59])
    method.start_epoch(loader)
    batch, y = loader.batch(egos), torch.tensor(graph.y[egos])

    torch.manual_seed(1)
    loss = method.loss(batch, y)
    torch.manual_seed(1)
    t = literal_terms(method, batch, y)
    assert t["rank"] > 0
    torch.testing.assert_close(loss.terms, t)
    equation_9 = t["sufficiency"] + t["rank"] + ALPHA * t["size"]
    torch.testing.assert_close(loss.total, t["prediction"] + equation_9 + BETA * t["contrast"])

    loss.total.backward()
    for_encoder = t["prediction"] + t["sufficiency"] + BETA * t["contrast"]
    for part, objective in ((method.scorer, equation_9), (method.encoder, for_encoder)):
        wanted = torch.autograd.grad(objective, list(part.parameters()), retain_graph=True)
        torch.testing.assert_close([p.grad for p in part.parameters()], list(wanted))


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize("keep", [0.2, 0.7])
def test_the_budget_holds_every_hop_near_its_share(keep, evidence):
    spec, curves = small_spec(method__keep=keep, method__evidence=evidence, train__epochs=20), []
    fit(spec, small_graph(), lambda epoch: curves.append(epoch.curves))
    for hop in (1, 2):
        late = np.mean([figures[f"theta/hop{hop}"] for figures in curves[-5:]])
        assert late == pytest.approx(keep, abs=0.07)
