import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcensor_core import Graph, Spec, fit
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import SplitConfig, check_split, make_split, settle_split
from gcensor_core.training.settling import checked_split
from support import small_graph, small_spec


def half_labelled(**extra):
    return Graph.from_edges([[0], [1]], np.ones((200, 1)), [0, -1, 1, -1] * 50, **extra)


def test_a_random_split_divides_the_labelled_nodes_only():
    split = make_split(SplitConfig(train=0.5, val=0.3), half_labelled(), 0)
    assert np.bincount(split[::2]).tolist() == [50, 30, 20]
    assert (split[1::2] == -1).all()


@pytest.mark.parametrize(("seed", "distinct"), [(3, 1), ("per_seed", 2)])
def test_the_training_seed_moves_the_split_only_when_asked(seed, distinct):
    splits = {make_split(SplitConfig(seed=seed), small_graph(), s).tobytes() for s in (0, 1)}
    assert len(splits) == distinct


def test_a_given_split_is_the_default_and_leaves_out_unlabelled_nodes():
    graph = half_labelled(split=np.arange(200) % 3)
    split = make_split(checked_split(Spec(dataset="mine"), graph), graph, 0)
    assert (split[::2] == graph.split[::2]).all()
    assert (split[1::2] == -1).all()
    assert checked_split(Spec(dataset="mine"), half_labelled()).kind == "random"


@pytest.mark.parametrize("split", [{"seed": 0}, {"seed": "per_seed"}, {}])
def test_a_split_section_without_a_kind_or_shares_keeps_the_datasets_own(split):
    graph = small_graph(split=np.arange(60) // 20)
    assert (fit(small_spec(split=split, train__epochs=1), graph).split == graph.split).all()
    assert checked_split(small_spec(split=split | {"train": 0.5}), graph).kind == "random"


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.sampled_from([0.1, 0.3, 0.6]))
def test_a_random_split_gives_every_class_its_share_of_every_part(counts, train):
    y = np.repeat(range(len(counts) + 1), [100, *counts])
    graph = Graph.from_edges([[0], [1]], np.ones((len(y), 1)), y)
    split = make_split(SplitConfig(train=train, val=0.1), graph, 0)
    for label, count in enumerate([100, *counts]):
        sizes = np.bincount(split[y == label], minlength=3)
        assert sizes[:count].all()
        assert np.abs(sizes - count * np.array([train, 0.1, 0.9 - train])).max() < 3


@pytest.mark.parametrize("kind", ["random", "degree"])
def test_a_split_follows_the_ids_and_not_the_order_of_the_rows(kind):
    graph, order = small_graph(), np.random.default_rng(0).permutation(60)
    ends = np.argsort(order)[graph.edge_index]
    other = Graph.from_edges(ends, graph.x[order], graph.y[order], ids=order)
    config = SplitConfig(kind=kind, train=0.5, val=0.2)
    assert (make_split(config, other, 0) == make_split(config, graph, 0)[order]).all()


STORED = (np.arange(60) + np.arange(3)[:, None]) % 3
EACH_STORED = SplitConfig(kind="given", seed="per_seed")


def test_the_seed_picks_a_stored_split():
    graph = small_graph(split=STORED)
    assert (make_split(SplitConfig(kind="given", seed=2), graph, 1) == STORED[2]).all()
    assert (np.stack([make_split(EACH_STORED, graph, seed) for seed in range(3)]) == STORED).all()
    assert settle_split(EACH_STORED, graph, range(3)).redrawn


def test_a_single_stored_split_serves_every_seed_with_one_search():
    graph = small_graph(split=STORED[0])
    settled = settle_split(EACH_STORED, graph, [7, 8])
    assert not settled.redrawn
    for config in (EACH_STORED, settled):
        assert (make_split(config, graph, 7) == STORED[0]).all()


@pytest.mark.parametrize(("stored", "cure"), [(STORED, "0 to 2"), (STORED[0], "Use 0")])
def test_a_number_beyond_the_stored_splits_is_refused(stored, cure):
    with pytest.raises(InputError, match=f"split.seed: The seed 3 .*{cure}"):
        check_split(SplitConfig(kind="given", seed=3), small_graph(split=stored), 0)


def test_every_seed_needs_a_stored_split_before_any_trains():
    with pytest.raises(InputError, match=r"seeds: The seed 3 .*0 to 2"):
        settle_split(EACH_STORED, small_graph(split=STORED), [0, 3, 1])


def test_a_degree_split_trains_on_the_best_connected_nodes_and_tests_on_the_least():
    graph = small_graph()
    split = make_split(SplitConfig(kind="degree", train=0.5, val=0.2), graph, 0)
    train, val, test = (np.diff(graph.indptr)[split == part] for part in range(3))
    assert (len(train), len(val)) == (30, 12)
    assert train.min() >= val.max() >= val.min() >= test.max()


@given(st.lists(st.integers(0, 9), min_size=100, max_size=100), st.floats(0.01, 0.9))
def test_a_time_split_is_in_order_and_keeps_equal_times_together(times, train):
    time = np.repeat(np.array(times, float), 2)
    time[0] = np.nan
    config, graph = SplitConfig(kind="time", train=train, val=0.05), half_labelled(time=time)
    if len(set(times[1:])) < 3:
        with pytest.raises(InputError, match="three distinct times"):
            make_split(config, graph, 0)
        return
    split = make_split(config, graph, 0)
    first, second, third = (time[split == part] for part in range(3))
    assert first.max() < second.min() <= second.max() < third.min()
    assert (split >= 0).sum() == 99


def test_a_time_split_of_distinct_times_has_the_shares_asked_for():
    graph = half_labelled(time=-np.arange(200.0))
    split = make_split(SplitConfig(kind="time", train=0.5, val=0.3), graph, 0)
    assert split[::2].tolist() == [2] * 20 + [1] * 30 + [0] * 50


@pytest.mark.parametrize(
    ("config", "message"),
    [({"kind": "given"}, "no split of its own"), ({"train": 0.001}, "is a train node")],
)
@pytest.mark.parametrize("step", [check_split, make_split])
def test_an_impossible_split_is_refused(step, config, message):
    with pytest.raises(InputError, match=message):
        step(SplitConfig(**config), small_graph(), 0)
