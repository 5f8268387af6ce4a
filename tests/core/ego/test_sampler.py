from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from gcensor_core.ego.batch import Loader
from support import edge_nodes, neighbours, small_graph, without

graphs = st.builds(small_graph, st.integers(0, 999), st.integers(4, 40), st.integers(0, 60))
hops = st.integers(1, 4)
fanouts = st.none() | st.integers(1, 5)


def adjacency(graph):
    matrix = np.zeros((graph.num_nodes,) * 2)
    matrix[tuple(graph.edge_index)] = 1
    return matrix


def edges_of(batch, ego):
    """The directed edges of one ego-graph, as sorted pairs of nodes."""
    own = (batch.owner[batch.target] == ego).numpy()
    return sorted(map(tuple, edge_nodes(batch)[:, own].T.tolist()))


@given(graphs, hops)
def test_an_ego_graph_is_exactly_the_edges_that_can_carry_a_message(graph, hops):
    batch = Loader(graph, hops, None, 0).batch(np.arange(graph.num_nodes))
    distance = shortest_path(adjacency(graph), unweighted=True)
    for ego in range(graph.num_nodes):
        wanted = [(a, b) for a, b in graph.edge_index.T.tolist() if distance[ego, b] < hops]
        assert edges_of(batch, ego) == wanted
    hop = np.searchsorted(batch.slots_within, np.arange(len(batch.row)), side="right")
    assert (hop == distance[batch.owner, batch.nodes[batch.row.numpy()]]).all()
    assert not batch.truncated


@given(graphs, hops)
def test_landing_probabilities_are_powers_of_the_walk_matrix(graph, hops):
    batch = Loader(graph, hops, None, 0).batch(np.arange(graph.num_nodes))
    step = adjacency(graph) / np.maximum(adjacency(graph).sum(0), 1)  # A D^-1
    for length in range(hops + 1):  # the 0th power is the ego flag
        power = np.linalg.matrix_power(step, length)
        wanted = power[batch.nodes[batch.row.numpy()], batch.owner.numpy()]
        np.testing.assert_allclose(batch.walk[:, length], wanted, atol=1e-6)


@given(graphs, hops, fanouts)
def test_ego_graphs_are_disjoint_limited_and_independent_of_their_batch(graph, hops, fanout):
    loader, egos = Loader(graph, hops, fanout, 7), np.array([2, 0, graph.num_nodes - 1, 0])
    batch = loader.batch(egos)
    assert (batch.owner[batch.source] == batch.owner[batch.target]).all()
    assert len(set(batch.nodes)) == len(batch.nodes)
    degree = np.diff(graph.indptr)[batch.nodes[batch.row[: batch.slots_within[-2]].numpy()]]
    assert batch.indptr.diff().tolist() == np.minimum(degree, fanout or 99).tolist()
    assert batch.truncated == (degree > (fanout or 99)).any()
    for place, ego in enumerate(egos):
        found = edges_of(batch, place)
        assert found == edges_of(loader.batch(np.array([ego])), 0)
        assert len(set(found)) == len(found)
        assert all(graph.has_edge(*edge) for edge in found)


@given(graphs, hops, fanouts)
def test_a_shared_batch_is_the_union_of_the_disjoint_ones(graph, hops, fanout):
    loader, egos = Loader(graph, hops, fanout, 7), np.array([2, 0, 1])
    apart = loader.batch(egos)
    union = {edge for place in range(3) for edge in edges_of(apart, place)}
    assert edges_of(loader.batch(egos, disjoint=False), 0) == sorted(union)


@given(graphs, hops, fanouts)
def test_reverse_finds_the_other_direction_where_there_is_one(graph, hops, fanout):
    batch = Loader(graph, hops, fanout, 0).batch(np.arange(3))
    pairs = list(zip(batch.source.tolist(), batch.target.tolist(), strict=True))
    position = {pair: index for index, pair in enumerate(pairs)}
    assert batch.host_reverse.tolist() == [position.get((b, a), -1) for a, b in pairs]


def test_every_neighbour_is_equally_likely_to_be_kept():
    graph, ego = small_graph(), np.array([0])
    draws = [Loader(graph, 1, 4, seed).batch(ego).nodes[1:] for seed in range(3000)]
    counts = Counter(np.concatenate(draws).tolist())
    assert sorted(counts) == neighbours(graph, 0)
    assert list(counts.values()) == pytest.approx([12000 / len(counts)] * len(counts), rel=0.15)


def test_removing_an_edge_does_not_resample():
    graph, ego = small_graph(), np.array([0])
    first, *rest = Loader(graph, 1, 4, 0).batch(ego).nodes[1:].tolist()
    batch = Loader(graph, 1, 4, 0, removed=np.array([[first], [0]])).batch(ego)
    assert batch.nodes[1:].tolist() == rest


def test_removed_edges_are_as_if_deleted():
    graph, gone = small_graph(), np.array([[0, 2, 0], [1, 0, 1]])
    removed = Loader(graph, 3, None, 0, removed=gone).batch(np.arange(4))
    deleted = Loader(without(graph, gone.T), 3, None, 0).batch(np.arange(4))
    for part in ("source", "target", "row", "walk", "degree"):
        assert torch.equal(getattr(removed, part), getattr(deleted, part))
