import numpy as np
import pytest

from gcensor_core import load_dataset
from gcensor_core.data.splits import rows_in
from gcensor_core.sources.planted import planted_graph


@pytest.fixture(scope="module")
def planted():
    """The graph, each target's neighbours [targets, 10], and which of them are causal."""
    graph = load_dataset("planted")
    around = graph.indices[: graph.indptr[1500]].reshape(1500, 10)
    return graph, around, np.isin(around, graph.causal_edges[1])


def test_only_targets_are_labelled_and_each_has_three_causal_edges(planted):
    graph, _, causal = planted
    assert np.flatnonzero(graph.y >= 0).tolist() == list(range(1500))
    assert (causal.sum(1) == 3).all()


@pytest.mark.parametrize(("part", "agreement"), [("train", 0.8), ("val", 0.8), ("test", 0.5)])
def test_causal_neighbours_always_tell_the_label_and_spurious_ones_shift(planted, part, agreement):
    graph, around, causal = planted
    kind, role = graph.x[around, :4].mean(2), graph.x[around, 4:8].argmax(2)
    rows = rows_in(graph.split, part)

    def accuracy(chosen):
        return (((np.sign(kind) * chosen).sum(1) > 0) == graph.y[:1500])[rows].mean()

    assert accuracy(causal) > 0.93
    assert accuracy(role == 2) == pytest.approx(agreement, abs=0.06)


def test_row_numbers_do_not_give_the_causal_edges_away(planted):
    assert planted[2].mean(0) == pytest.approx(np.full(10, 0.3), abs=0.05)


def test_the_seed_fixes_the_graph():
    assert len({planted_graph(50, seed).fingerprint for seed in (0, 0, 1)}) == 2
