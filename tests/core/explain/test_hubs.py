"""The work for a node is bounded, however many neighbours it has."""

from functools import cache

import numpy as np
import pytest

from gcensor_core import Graph, Predictor, fit
from gcensor_core.base.errors import InputError
from gcensor_core.base.interrupts import between_passes
from gcensor_core.ego import batch
from gcensor_core.ego.batch import Loader
from gcensor_core.explain import effects, limits, quality
from gcensor_core.inference import masks
from support import small_graph, small_spec

GRAPH = small_graph()


@cache
def trained(**values):
    return Predictor(fit(small_spec(train__epochs=1, **values), GRAPH), GRAPH)


def exact(answer):
    return {(e.source, e.target): e.effect for e in answer.edges if e.effect_exact}


def star_passes(leaves, **values):
    rng = np.random.default_rng(0)
    ends = np.stack([np.zeros(leaves, int), np.arange(1, leaves + 1)])
    graph = Graph.from_edges(ends, rng.random((leaves + 1, 4)), np.arange(leaves + 1) % 2)
    spec = small_spec(train__epochs=1, train__fanout=None, encoder__layers=1, **values)
    predictor, passes = Predictor(fit(spec, graph), graph), []
    predictor.warm_up()
    with between_passes(lambda: passes.append(1)):
        assert len(exact(predictor.explain(0))) == 5
    return len(passes)


@pytest.mark.parametrize("view", ["raw", "positive"])
def test_a_larger_hub_takes_no_more_passes(view, monkeypatch):
    monkeypatch.setattr(effects, "MAX_EXACT", 5)
    monkeypatch.setattr(masks, "VIEW_BUDGET", 1)
    assert 5 < star_passes(20, method__predict_on=view) == star_passes(80, method__predict_on=view)


@pytest.mark.parametrize("view", ["raw", "positive"])
def test_a_hub_has_exact_effects_where_the_estimates_are_largest(view, monkeypatch):
    predictor = trained(method__predict_on=view)
    everything = exact(predictor.explain(0))
    monkeypatch.setattr(effects, "EXACT_BUDGET", 0)
    estimated = predictor.explain(0)
    assert not exact(estimated)
    sizes = {(e.source, e.target): abs(e.effect) for e in estimated.edges if e.hop == 1}
    monkeypatch.undo()
    monkeypatch.setattr(effects, "MAX_EXACT", 3)
    answer = predictor.explain(0)
    assert exact(answer).items() <= everything.items()
    assert sorted(sizes[edge] for edge in exact(answer)) == sorted(sizes.values())[-3:]
    assert predictor.explain(0, top=2).edges == answer.edges[:2]


@pytest.mark.parametrize("most", [2, 60])  # refused by counting, and after sampling
def test_too_large_an_ego_graph_is_refused_but_stops_no_offline_work(most, monkeypatch):
    predictor = trained()
    edges, report = predictor.explain(0, top=3).edges, predictor.quality()
    monkeypatch.setattr(limits, "MAX_EDGES", most)
    with pytest.raises(InputError, match=r"edges reach this node.*train\.fanout"):
        predictor.explain(0, top=3)
    cold = Predictor(predictor.bundle, GRAPH)
    cold.warm_up()
    assert (cold.top_edges(0, 3), cold.quality()) == (edges, report)


def test_too_long_a_list_asks_for_top(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LISTED", 10)
    for top in (None, 11):
        with pytest.raises(InputError, match="Set `top`"):
            trained().explain(0, top=top)
    assert len(trained().explain(0, top=10).edges) == 10


@pytest.mark.parametrize(("hops", "fanout"), [(1, None), (2, 3), (3, None), (4, 2), (2, 0)])
def test_batches_are_bounded_by_their_edges(hops, fanout, monkeypatch):
    monkeypatch.setattr(batch, "DISJOINT_EDGES", 100)
    loader, egos = Loader(GRAPH, hops, fanout, 0), np.arange(60)[::-1]
    sizes = [len(loader.batch(egos[[i]]).source) for i in range(60)]
    assert loader.edge_counts(egos).tolist() == sizes and max(sizes) <= loader.most_edges
    batches = list(loader.disjoint_batches(egos))
    assert np.concatenate([b.egos for b in batches]).tolist() == egos.tolist()
    assert all(len(b.source) <= 100 or len(b.egos) == 1 for b in batches)


def test_a_report_samples_fewer_nodes_where_ego_graphs_are_large(monkeypatch):
    assert trained().quality().faithfulness.nodes > 4
    monkeypatch.setattr(quality, "SAMPLE_EDGES", 1)
    monkeypatch.setattr(quality, "SAMPLE_STEP", 4)
    assert trained().quality().faithfulness.nodes == 4


@pytest.mark.parametrize("allowed", range(3))
def test_an_abandoned_explanation_leaves_the_predictor_sound(allowed):
    predictor, passes = Predictor(trained().bundle, GRAPH), iter(range(allowed))

    def abandon():
        if next(passes, None) is None:
            raise TimeoutError

    with pytest.raises(TimeoutError), between_passes(abandon):
        predictor.explain(0)
    assert predictor.explain(0) == trained().explain(0)
