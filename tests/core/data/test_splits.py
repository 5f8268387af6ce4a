import numpy as np
import pytest

from gcensor_core import Graph
from gcensor_core.data.splits import SplitConfig, default_split, make_split
from gcensor_core.errors import InputError
from support import small_graph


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
    split = make_split(default_split(graph), graph, 0)
    assert (split[::2] == graph.split[::2]).all()
    assert (split[1::2] == -1).all()
    assert default_split(half_labelled()).kind == "random"


@pytest.mark.parametrize(
    ("config", "message"),
    [({"kind": "given"}, "no split of its own"), ({"train": 0.001}, "is a train node")],
)
def test_an_impossible_split_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        make_split(SplitConfig(**config), small_graph(), 0)
