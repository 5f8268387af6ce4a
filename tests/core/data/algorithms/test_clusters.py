from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from threading import Barrier

import numpy as np
import pytest

from gcensor_core import Graph
from gcensor_core.base.errors import InputError
from gcensor_core.base.folders import Folders
from gcensor_core.data.algorithms import clusters
from gcensor_core.data.splits import SplitConfig, check_split, make_split

CLUSTER = SplitConfig(kind="cluster")
SMALLER = np.arange(50) < 18
LABELS = np.resize([0, 1, 0, 1, -1], 50)


def cliques(y=LABELS, bridge=(0, 49), features=1):
    """Those of 18 and 32 nodes, joined by one edge."""
    edges = [*combinations(range(18), 2), *combinations(range(18, 50), 2), bridge]
    return Graph.from_edges(np.transpose(edges), np.ones((50, features)), y)


@pytest.fixture
def embedded(monkeypatch):
    """The seeds for which a stand-in for node2vec has run."""
    seeds = []

    def embedding(graph, seed):
        seeds.append(seed)
        return np.random.default_rng(seed).standard_normal((50, 4)) + 10 * SMALLER[:, None]

    monkeypatch.setattr("gcensor_core.data.algorithms.skipgram.node2vec_embedding", embedding)
    return seeds


def test_node2vec_sets_the_smaller_community_apart_for_testing():
    split = make_split(CLUSTER, cliques(), 0)
    assert ((split == 2) == (SMALLER & (LABELS >= 0))).all()


@pytest.mark.parametrize(("train", "val"), [(0.08, 0.02), (0.8, 0.2)])
def test_the_larger_cluster_is_divided_whole_and_in_proportion(embedded, train, val):
    split = make_split(SplitConfig(kind="cluster", train=train, val=val), cliques(), 0)
    assert np.bincount(split[~SMALLER & (LABELS >= 0)]).tolist() == [20, 5]
    assert (split[LABELS < 0] == -1).all()


@pytest.mark.parametrize(("seed", "seeds"), [(3, [3]), ("per_seed", [0, 1])])
def test_the_training_seed_redraws_everything_only_when_asked(embedded, seed, seeds):
    config = SplitConfig(kind="cluster", seed=seed)
    assert len({make_split(config, cliques(), s).tobytes() for s in (0, 1)}) == len(seeds)
    assert embedded == seeds
    assert config.redrawn == (seed == "per_seed")


def test_the_cache_follows_the_edges_and_the_version_but_no_labels_or_features(
    embedded, monkeypatch
):
    for graph in (cliques(), cliques(y=np.arange(50) % 3, features=2)):
        assert (clusters.smaller_cluster(graph, 0) == SMALLER).all()
    assert len(embedded) == 1
    clusters.smaller_cluster(cliques(bridge=(1, 49)), 0)
    monkeypatch.setattr(clusters, "VERSION", clusters.VERSION + 1)
    clusters.smaller_cluster(cliques(), 0)
    assert len(embedded) == 3


def test_parallel_fits_cluster_once(embedded):
    graph, start = cliques(), Barrier(4)

    def draw(_):
        start.wait()
        return make_split(CLUSTER, graph, 0).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(draw, range(4)))) == 1
    assert embedded == [0]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:-1], lambda b: b"\x7f" + b[1:]])
def test_a_damaged_file_is_made_again(embedded, tmp_path, damage):
    clusters.smaller_cluster(cliques(), 0)
    [file] = (tmp_path / "home/cache/clusters").glob("*.bits")
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert (clusters.smaller_cluster(cliques(), 0) == SMALLER).all()
    assert file.read_bytes() == whole


def test_an_unwritable_cache_only_costs_time(embedded, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GCENSOR_CACHE_DIR", str(tmp_path / "file"))
    assert Folders().cache_dir == tmp_path / "file"
    assert (make_split(CLUSTER, cliques(), 0) == make_split(CLUSTER, cliques(), 0)).all()
    assert embedded == [0, 0]


@pytest.mark.parametrize(("side", "kept"), [("smaller", ~SMALLER), ("larger", SMALLER)])
def test_a_side_without_labels_is_refused_in_the_fit_and_not_before(embedded, side, kept):
    graph = cliques(y=np.where(kept, LABELS, -1))
    check_split(CLUSTER, graph, 0)
    assert embedded == []
    with pytest.raises(InputError, match=f"{side} cluster has labels on 0 of.*split.seed"):
        make_split(CLUSTER, graph, 0)


@pytest.mark.parametrize("step", [check_split, make_split])
@pytest.mark.parametrize(
    ("ends", "y", "message"),
    [([[], []], [0, 1, 0], "no edges"), ([[0], [1]], [0, 1, -1], "Label more")],
)
def test_a_hopeless_graph_is_refused_without_clustering(embedded, step, ends, y, message):
    with pytest.raises(InputError, match=message):
        step(CLUSTER, Graph.from_edges(ends, np.eye(3), y), 0)
    assert embedded == []
