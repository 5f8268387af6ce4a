"""What-if requests against graphs that really have the changes."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

from gcensor_core import Graph, Predictor, fit
from gcensor_core.base.errors import InputError
from support import ENCODERS, neighbours, small_graph, small_spec

GRAPH = small_graph()
NEW_X = np.round(np.eye(24)[[2, 7]] + np.eye(24)[[5, 9]] * 0.5, 2)
NEW = [
    {"id": "n/1", "features": {"x": NEW_X[0].tolist()}},
    {"id": "060", "features": {"7": 1, "9": 0.5}},
]
ADDED = [("n/1", "0"), ("060", "n/1"), ("59", "060"), ("59", "20")]
ROWS = {"n/1": 60, "060": 61}


def rebuilt(bundle, graph, added, removed):
    ends = {frozenset(edge) for edge in graph.edge_index.T.tolist()}
    ends |= {frozenset(int(ROWS.get(end, end)) for end in pair) for pair in added}
    ends -= {frozenset(int(ROWS.get(end, end)) for end in pair) for pair in removed}
    x = sp.vstack([sp.csr_array(graph.x), sp.csr_array(NEW_X)])
    y, ids = np.append(graph.y, [-1, -1]), [*range(60), *ROWS]
    whole = Graph.from_edges(
        np.array(list(map(list, ends))).T, x, y, classes=graph.classes, ids=ids
    ).pairs_only()
    split = np.append(bundle.split, [-1, -1])
    return Predictor(replace(bundle, fingerprint=whole.fingerprint, split=split), whole)


@pytest.fixture(scope="module")
def predictor():
    return Predictor(fit(small_spec(train__fanout=3), GRAPH), GRAPH)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize(("sparse", "view"), [(False, "raw"), (True, "positive")])
def test_a_request_gives_what_the_changed_graph_would(encoder, sparse, view):
    graph = small_graph(sparse=sparse)
    spec = small_spec(encoder__name=encoder, train__fanout=None, method__predict_on=view)
    bundle, removed = fit(spec, graph), [("0", "1"), ("20", "59")]
    changes = {"remove_edges": removed, "add_edges": ADDED, "new_nodes": NEW}
    ours, theirs = Predictor(bundle, graph), rebuilt(bundle, graph, ADDED, removed)
    nodes = ["060", *map(str, range(60)), "n/1"]
    before = ours.predict(nodes[1:-1])
    assert ours.predict(nodes, **changes).predictions == theirs.predict(nodes).predictions
    assert ours.explain("n/1", **changes).edges == theirs.explain("n/1").edges != []
    assert ours.predict(nodes[1:-1]) == before


def test_added_edges_bypass_the_fanout_and_displace_nothing(predictor):
    def own(answer):
        return {edge.source for edge in answer.edges if edge.hop == 1}

    strangers = {str(n) for n in range(1, 60) if n not in neighbours(GRAPH, 0)}
    answer = predictor.explain("0", add_edges=[("0", other) for other in strangers] * 2)
    assert own(answer) == own(predictor.explain("0")) | strangers


def test_a_new_node_without_edges_is_scored_by_its_features(predictor):
    twin = [{"id": 100, "features": {"x": GRAPH.x[59].tolist()}}]
    [answer] = predictor.predict([100], new_nodes=twin).predictions
    assert (answer.node, answer.split) == ("100", None)
    assert answer.probabilities == predictor.predict_one(59).probabilities


def test_an_added_edge_that_changes_nothing_is_announced(predictor):
    answer = predictor.predict(["59"], add_edges=[("1", "0"), ("n/1", "0")], new_nodes=NEW)
    assert answer.predictions == [predictor.predict_one("59")]
    assert (
        answer.warnings == predictor.explain(59, 0.5, 0, (), [(1, 0), ("n/1", 0)], NEW).warnings[1:]
    )
    there, far = answer.warnings
    assert "already has an edge between '1' and '0'" in there and "'n/1' is outside" in far


def test_an_mlp_ignores_added_edges():
    predictor = Predictor(fit(small_spec(method__name="mlp"), GRAPH), GRAPH)
    assert predictor.predict([59], add_edges=[(59, 0)]).predictions == [predictor.predict_one(59)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"new_nodes": [{"id": "7"}]}, "new_nodes: '7' is already a node"),
        ({"new_nodes": [{"id": "a"}] * 2}, "new_nodes: 'a' is already a node"),
        ({"new_nodes": [{"id": "a", "feature": {}}]}, "new_nodes.0.feature: Unknown field"),
        ({"new_nodes": [{"id": "a", "features": {"x": [1]}}]}, "24 numbers"),
        ({"new_nodes": [{"id": "a", "features": {"age": 1}}]}, "positions from 0 to 23"),
        ({"new_nodes": [{"id": "a", "features": {"0": 1e99}}]}, "new_nodes: "),
        ({"new_nodes": [{"id": "a", "features": {"0": None}}]}, "new_nodes: "),
        ({"add_edges": [("0", "0")]}, "add_edges: '0' is at both ends"),
        ({"add_edges": [("0", "a")]}, "add_edges: The graph has no node 'a'"),
        ({"add_edges": ("01", "23")}, "add_edges.0: Give a pair of node ids"),
        ({"new_nodes": [{"id": "a"}], "remove_edges": [("a", "0")]}, "remove_edges: The graph has"),
    ],
)
def test_a_bad_change_names_its_field(predictor, changes, message):
    with pytest.raises(InputError, match=message) as caught:
        predictor.predict(["0"], **changes)
    assert caught.type is InputError
