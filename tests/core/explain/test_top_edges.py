"""Work that many nodes or views share gives what each gives alone."""

from functools import cache

import numpy as np
import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.base.errors import InputError
from gcensor_core.explain import effects
from gcensor_core.inference import inference, own_edges
from gcensor_core.inference.masks import under_masks
from support import ENCODERS, built, payments_graph, small_spec

GRAPH = payments_graph()
NODES = ["7", "0", "59", "30", "7", "41", "12", "3"]  # with a hub, a lone node and a repeat
MODELS = {
    "effect": {"method__scorer": "effect"},
    "gate": {"method__scorer": "gate"},
    "gate on a gcn": {"method__scorer": "gate", "encoder__name": "gcn"},
    "no scorer, three hops": {"method__name": "supervised", "encoder__layers": 3},
}


@cache
def trained(name):
    spec = small_spec(train__epochs=1, train__fanout=4, **MODELS[name])
    return Predictor(fit(spec, GRAPH), GRAPH)


@pytest.mark.parametrize("name", MODELS)
def test_a_frame_lists_what_each_explanation_lists(name, monkeypatch):
    monkeypatch.setattr(inference, "VIEW_EDGES", 2500)  # several batches
    frame = trained(name).top_edges_frame(NODES, 3)
    expected = [
        {"node": node, "rank": rank} | edge.model_dump(include=set(frame))
        for node in NODES
        for rank, edge in enumerate(trained(name).explain(node, top=3).edges, 1)
    ]
    assert frame.replace(np.nan, None).to_dict("records") == expected


def test_a_gate_removes_far_apart_edges_together_with_the_same_effects(monkeypatch):
    predictor, groups, independent = trained("gate"), [], effects._independent

    def spy(*given):
        groups.extend(found := independent(*given))
        return found

    monkeypatch.setattr(effects, "_independent", spy)
    together = predictor.top_edges_frame(range(1, 20), 2)
    assert max(map(len, groups)) > 1
    monkeypatch.setattr(effects, "is_local", lambda encoder: False)
    assert together.equals(predictor.top_edges_frame(range(1, 20), 2))


def test_a_frame_may_be_empty_but_needs_a_count():
    assert trained("effect").top_edges_frame(["59"], 3).shape == (0, 8)
    with pytest.raises(InputError, match="from 1"):
        trained("effect").top_edges_frame(NODES, 0)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("fanout", [3, None])
def test_views_of_own_edges_equal_whole_passes(encoder, fanout, monkeypatch):
    monkeypatch.setattr(own_edges, "LEAST_SPARED", 0)
    settings = {"name": encoder, "residual": True, "layer_norm": True}
    spec = small_spec(
        method__name="supervised", encoder=settings, train__fanout=fanout, inputs__labels=True
    )
    model, rng = inference.Inference(*built(spec, GRAPH)), np.random.default_rng(0)
    model.method.eval()
    [edges] = model.ego_graphs(np.array(NODES, int))
    served, kept = rng.random(len(edges)) < 0.8, rng.random((5, len(edges))) < 0.5
    whole = under_masks(model.method.encoder, edges, served & (kept | (edges.hop > 1)))
    shared = own_edges.under_own_masks(model, edges, served, kept[:, edges.own])
    torch.testing.assert_close(shared, whole)


def test_states_may_be_kept_while_only_training_nodes_are_asked_for():
    plain = trained("effect")
    keeping, rows = Predictor(plain.bundle, GRAPH), np.flatnonzero(plain.bundle.split == 0)
    keeping.keep_states()
    assert plain.bundle.spec.inputs.labels
    assert keeping.probabilities(rows).tolist() == plain.probabilities(rows).tolist()


def test_kept_states_change_no_answer_and_cover_only_what_was_asked():
    plain = trained("no scorer, three hops")
    keeping = Predictor(plain.bundle, GRAPH)
    keeping.keep_states()
    keeping.probabilities(np.flatnonzero(plain.bundle.split == 2)[:1])
    assert 0 < keeping._inference.states._filled[1].sum() <= 5
    parts = [keeping.probabilities(rows) for rows in np.split(np.arange(60), [1, 2, 3, 30])]
    assert np.vstack(parts).tolist() == plain.predict_all().tolist()
