"""Whole fits on graphs whose edges decide, and proof that known labels and late edges stay out."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from gcensor_core import Bundle, Graph, Predictor, Spec, fit
from gcensor_core.base.errors import InputError
from gcensor_core.ego import summaries
from gcensor_core.spec.model import make_loader
from support import ENCODERS, payments_graph, same_weights, small_spec

NODES = 400


def featureless(ends, y, **edges):
    return Graph.from_edges(ends, None, y, table=pa.table({}), **edges)


def decided_by(part):
    """Every node has the same number of neighbours, so only `part` of its edges tells its label."""
    rng = np.random.default_rng(0)
    y = np.append(rng.integers(2, size=NODES), np.full(3 * NODES, -1))
    ends = np.stack([np.repeat(np.arange(NODES), 3), NODES + np.arange(3 * NODES)])
    sign = y[ends[0]]
    if part == "direction":
        return featureless(np.where(sign, ends, ends[::-1]), y)
    if part == "repeats":
        return featureless(np.repeat(ends, 1 + sign, 1), y)
    noisy = sign + 0.3 * rng.standard_normal(len(sign))
    data = {
        "type": {"edge_type": np.array(["paid", "rated"])[sign]},
        "time": {"edge_time": 1.7e9 + 1e6 * noisy},
        "column": {"edge_columns": pa.table({"amount": 1000 * np.exp(noisy)})},
    }
    return featureless(ends, y, **data[part])


def accuracy(graph, **values):
    spec = Spec(dataset="mine").with_values({"train.epochs": 6, "encoder.hidden": 16} | values)
    return Predictor(fit(spec, graph), graph).evaluate()["accuracy"]


@pytest.mark.parametrize(
    ("part", "encoder"),
    list(zip(["direction", "repeats", "type", "time", "column"], [*ENCODERS, "sage"], strict=True)),
)
def test_the_defaults_learn_a_label_that_only_the_edges_tell(part, encoder):
    graph = decided_by(part)
    assert accuracy(graph, **{"encoder.name": encoder}) > 0.9
    assert accuracy(graph, **{"inputs.edges": False, "train.epochs": 2}) < 0.7


def communities(y):
    """Four in five edges stay within a group of twenty nodes."""
    rng = np.random.default_rng(0)
    source = rng.integers(NODES, size=8 * NODES)
    near = source // 20 * 20 + rng.integers(20, size=len(source))
    target = np.where(rng.random(len(source)) < 0.8, near, rng.permutation(source))
    return featureless(np.stack([source, target]), y, directed=False)


def test_neighbours_labels_are_learnt_from_and_random_labels_score_at_chance():
    y = np.arange(NODES) // 20 % 4
    assert accuracy(communities(y), **{"train.epochs": 10}) > 0.9
    shuffled = communities(np.random.default_rng(0).permutation(y))
    predictor = Predictor(fit(Spec(dataset="mine", train={"epochs": 10}), shuffled), shuffled)
    assert predictor.evaluate("test")["accuracy"] < 0.4
    assert predictor.evaluate("train")["accuracy"] < 0.6  # a node's own label would give 1


@pytest.mark.parametrize("method", ["gcensor", "gcensor_paper", "supervised", "grace"])
def test_validation_and_test_labels_change_no_training_step(method):
    graph = payments_graph(split=np.arange(60) // 20)
    y = np.append(graph.y[:20], np.random.default_rng(0).permutation(graph.y[20:]))

    def steps(graph):
        spec, states = small_spec(split={}, method__name=method, inputs__labels=True), []
        fit(spec, graph, lambda epoch: states.append(epoch.checkpoint().tensors))
        return [{k: v for k, v in state.items() if not k.startswith("best/")} for state in states]

    ours, shuffled = steps(graph), steps(replace(graph, y=y))
    assert len(ours) == 4 and all(map(same_weights, ours, shuffled))


def test_a_training_step_hides_a_changing_share_of_the_known_labels():
    loader = make_loader(small_spec(), communities(np.arange(NODES) % 2), known=np.arange(NODES))
    rng, nodes = np.random.default_rng(0), np.arange(NODES)
    hidden = [np.mean(loader.reseeded(rng).labels_of(nodes) < 0) for _ in range(30)]
    assert min(hidden) < 0.1 < 0.35 < max(hidden) < 0.6 and (loader.labels_of(nodes) >= 0).all()


@pytest.mark.parametrize("node_times", [True, False], ids=["stated", "of the first edge"])
def test_a_time_split_hides_late_edges_between_early_nodes(node_times, tmp_path):
    rng = np.random.default_rng(0)
    ends = np.stack([np.arange(60), rng.integers(np.arange(60).clip(1))])  # to an earlier node

    def graph_with(late, when):
        data = {
            "edge_time": np.append(np.arange(60.0), np.full(late.shape[1], when)),
            "edge_columns": pa.table({"amount": np.arange(60 + late.shape[1])}),
            "time": np.arange(60) if node_times else None,
        }
        return featureless(np.hstack([ends, late]), np.arange(60) % 2, directed=True, **data)

    spec, late = small_spec(split__kind="time", train__epochs=1), rng.integers(20, size=(2, 30))
    bundle = fit(spec, graph := graph_with(late[:, :1], 59))
    for when, same in (59, True), (np.nan, True), (21, False):
        assert same_weights(bundle.weights, fit(spec, graph_with(late, when)).weights) == same
    other = graph_with(late, 59)
    fit(spec, other).save(tmp_path / "bundle")
    ours, theirs = Predictor(bundle, graph), Predictor(Bundle.load(tmp_path / "bundle"), other)
    assert ours.validate() == theirs.validate()
    assert ours.predict_one(3) != theirs.predict_one(3)


@pytest.mark.parametrize("features", ["category", "number", "matrix"])
@pytest.mark.parametrize("split", ["random", "time"])
def test_the_columns_of_nodes_that_never_have_a_label_are_learnt_from(features, split):
    """Users pay each other on dates, and each buys one item, which tells the user's label."""
    rng, users = np.random.default_rng(0), np.arange(NODES)
    genre, blank = rng.integers(2, size=NODES), [None] * NODES
    price = 1e5 * (1 + genre + 0.1 * rng.standard_normal(NODES))
    values = {"category": np.array(["jazz", "rock"])[genre], "number": price}.get(features)
    graph = Graph.from_edges(
        np.hstack([[users, np.roll(users, 1)], [users, NODES + users]]),
        np.append(np.zeros(NODES), price)[:, None] if values is None else None,
        np.append(genre, np.full(NODES, -1)),
        table=None if values is None else pa.table({"item": blank + values.tolist()}),
        edge_type=np.repeat(["pays", "buys"], NODES),
        edge_time=np.append(users, np.full(NODES, np.nan)),
    )
    assert accuracy(graph, **{"split.kind": split, "method.name": "supervised"}) > 0.9


def test_one_batch_of_all_training_nodes_still_learns_from_their_labels():
    values = {"train.batch_size": 512, "train.epochs": 40, "train.lr": 0.02}
    graph = communities(np.arange(NODES) // 20 % 4)
    assert accuracy(graph, **values, **{"method.name": "supervised"}) > 0.9


def test_edge_data_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(summaries, "KEPT_BYTES", 1000)
    monkeypatch.setattr(summaries, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match=r"inputs\.edges: Summing up .* set this to false"):
        fit(small_spec(), payments_graph())


def test_a_time_split_that_leaves_training_no_edge_is_refused():
    graph = replace(payments_graph(), time=np.arange(60.0) - 50)
    with pytest.raises(InputError, match=r"split\.kind: No edge is as early"):
        fit(small_spec(split__kind="time"), graph)
