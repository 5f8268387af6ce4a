import numpy as np
import pytest

from gcensor_core import Graph
from gcensor_core.data.algorithms.walks import Noise, draw_edges, draw_neighbours, random_walks

# A triangle with a tail, and an isolated node.
GRAPH = Graph.from_edges([[0, 1, 2, 1], [1, 2, 0, 3]], np.eye(5), np.arange(5) % 2)


def shares(nodes):
    return pytest.approx(np.bincount(nodes.ravel(), minlength=5) / nodes.size, abs=0.015)


@pytest.mark.parametrize("p, q", [(1, 1), (0.25, 2), (4, 0.5)])
def test_a_step_weighs_going_back_staying_near_and_leaving(p, q):
    walks = random_walks(GRAPH, np.zeros(40_000, int), 3, np.random.default_rng(0), p, q)
    weights = np.array([1 / p, 0, 1, 1 / q, 0])
    assert shares(walks[:, 1]) == [0, 0.5, 0.5, 0, 0]
    assert shares(walks[walks[:, 1] == 1, 2]) == weights / weights.sum()


def test_an_isolated_node_stays_where_it_is():
    assert random_walks(GRAPH, np.array([4]), 3, np.random.default_rng(0)).tolist() == [[4, 4, 4]]


def test_edges_and_neighbours_are_drawn_uniformly_with_self_loops():
    rng = np.random.default_rng(0)
    sources, targets = draw_edges(GRAPH, np.array([1, 4]), 20_000, rng)
    assert shares(sources) == [0, 0.8, 0, 0, 0.2] and shares(targets) == [0.2] * 5
    assert shares(draw_neighbours(GRAPH, np.array([3]), 20_000, rng)) == [0, 0.5, 0, 0.5, 0]


def test_noise_follows_the_degree_to_the_power_of_three_quarters():
    weights = np.array([2, 3, 2, 1, 1]) ** 0.75
    assert shares(Noise(GRAPH).draw(20_000, np.random.default_rng(0))) == weights / weights.sum()
