"""Splits, class weights and feature transforms, as a fit applies them."""

import numpy as np
import pandas as pd
import pytest

from gcensor_core import Bundle, Graph, Predictor, Spec, fit, read_graph
from gcensor_core.base.errors import InputError
from gcensor_core.data.splits import rows_in
from gcensor_core.methods import METHODS
from gcensor_core.training.baselines import baselines
from support import same_weights, small_graph, small_spec

GRAPH = small_graph(nodes=120, edges=300)
IDS = np.array([f"{row:03d}" for row in range(120)])
NODES = pd.DataFrame(
    {
        "id": IDS,
        "time": np.arange(120) // 2,
        "size": 1000 * GRAPH.x[:, 0].round(3).astype(float),
        "colour": np.array(["red", "green", "blue"])[GRAPH.x[:, :3].argmax(1)],
        "label": np.where(np.arange(120) % 7 == 0, "", np.array(GRAPH.classes)[GRAPH.y]),
    }
)


@pytest.fixture
def read(tmp_path):
    def read(nodes=NODES, ends=GRAPH.edge_index):
        nodes.to_csv(tmp_path / "nodes.csv", index=False)
        edges = pd.DataFrame({"source": IDS[ends[0]], "target": IDS[ends[1]]})
        edges.to_csv(tmp_path / "edges.csv", index=False)
        files = tmp_path / "nodes.csv", tmp_path / "edges.csv"
        return read_graph(*files, time_column="time")[0].pairs_only()

    return read


@pytest.mark.parametrize(
    ("spec", "sizes"),
    [
        ({"dataset": "cora_ml"}, [12, 12, 96]),
        ({"dataset": "mine/1"}, [72, 24, 24]),
        ({"dataset": "mine/1", "split": {"kind": "degree", "seed": 3}}, [72, 24, 24]),
        ({"dataset": "mine/1", "split": {"train": 0.8}}, [96, 12, 12]),
    ],
)
def test_unstated_shares_are_the_papers_on_benchmarks_and_larger_elsewhere(spec, sizes):
    assert (
        np.bincount(fit(Spec.parse(spec | {"train": {"epochs": 1}}), GRAPH).split).tolist() == sizes
    )


def test_the_transform_is_fitted_on_training_rows_and_travels_in_the_bundle(read, tmp_path):
    graph = read()
    bundle = fit(small_spec(), graph)
    others = NODES.copy()
    others.loc[bundle.split != 0, ["size", "colour"]] = 1e6, "purple"
    assert fit(small_spec(), read(others)).transform == bundle.transform

    bundle.save(tmp_path / "bundle")
    loaded = Predictor(Bundle.load(tmp_path / "bundle"), graph)
    assert loaded.explain("007") == Predictor(bundle, graph).explain("007")


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("change", ["one huge", "all tiny"])
def test_the_units_of_a_feature_matrix_do_not_stop_training(sparse, change):
    x = np.hstack([GRAPH.x, np.zeros((120, 300 if sparse else 1))])
    if change == "one huge":
        x[:, -1] = np.random.default_rng(0).uniform(1.6e9, 1.7e9, 120)
    graph = Graph.from_edges(GRAPH.edge_index, x * (1e-6 if change == "all tiny" else 1), GRAPH.y)
    predictor = Predictor(fit(small_spec(method__name="mlp", train__epochs=15), graph), graph)
    assert predictor.evaluate()["accuracy"] > 0.85
    twin = {"id": "twin", "features": {"x": graph.to_pyg().x[119].tolist()}}
    ours, theirs = predictor.predict(["twin", "119"], new_nodes=[twin]).predictions
    assert ours.probabilities == theirs.probabilities


def test_the_columns_of_a_type_without_labels_reach_the_model(read):
    item = (NODES["label"] == "").to_numpy()
    price, genre = 100.5 * np.arange(120) + 20, np.array(["jazz", "folk"])[np.arange(120) % 2]
    columns = {"price": np.where(item, price, np.nan), "genre": np.where(item, genre, "")}
    graph = read(NODES[["id", "time", "label"]].assign(**columns))
    x = fit(small_spec(train__epochs=1), graph).transform.apply(graph).toarray()[item]
    assert (np.diff(x[:, 0]) > 0).all() and abs(x[:, 0]).max() < 3
    assert x[:, 2:4].tolist() == [[name == "folk", name == "jazz"] for name in genre[item]]


def test_large_units_that_only_unlabelled_nodes_have_are_scaled():
    item = np.arange(120) >= 90
    x = np.column_stack([GRAPH.x, item * np.arange(120) * 1e6])
    graph = Graph.from_edges(GRAPH.edge_index, x, np.where(item, -1, GRAPH.y))
    prices = fit(small_spec(train__epochs=1), graph).transform.apply(graph)[item, -1]
    assert (np.diff(prices) > 0).all() and abs(prices).max() < 3


def test_features_of_an_ordinary_size_are_read_as_they_are():
    assert fit(small_spec(train__epochs=1), GRAPH).transform is None


def test_a_new_node_with_a_stored_nodes_raw_values_gets_its_prediction(read):
    graph = read()
    predictor = Predictor(fit(small_spec(), graph), graph)
    twin = {"id": "twin", "features": NODES.iloc[119].to_dict()}  # 119 has no edges
    ours, theirs = predictor.predict(["twin", "119"], new_nodes=[twin]).predictions
    assert ours.probabilities == theirs.probabilities


def test_unlabelled_nodes_are_in_no_metric_and_still_predicted(read):
    graph = read()
    predictor = Predictor(fit(small_spec(), graph), graph)
    answers = predictor.predict(IDS.tolist()).predictions
    assert [answer.split is None for answer in answers] == (NODES["label"] == "").tolist()
    assert {answer.label for answer in answers} <= set(graph.classes) == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("method", "columns"),
    [(m, list(NODES)) for m in METHODS if not METHODS[m].Config().transductive]
    + [(m, ["id", "time", "label"]) for m in ("gcensor", "dgi", "raw_features")],
)
def test_a_time_split_hides_later_nodes_and_their_edges(read, method, columns):
    spec = small_spec(split__kind="time", method__name=method, train__epochs=1)
    graph = read(NODES[columns])
    bundle = fit(spec, graph)

    def rewritten_after(part):
        later = graph.time > graph.time[rows_in(bundle.split, part)].max()
        nodes, ends = NODES.copy(), GRAPH.edge_index
        nodes.loc[later, "size"] *= -3
        rewired = np.stack([np.flatnonzero(later), np.arange(later.sum())])
        return read(nodes[columns], np.hstack([ends[:, ~later[ends].any(0)], rewired]))

    def learnt(weights):  # validation nodes choose a probe's penalty, and a scorer's cut
        by_validation = "classify" if spec.method.probing else "cut"
        return {k: v for k, v in weights.items() if by_validation not in k}

    assert same_weights(learnt(fit(spec, rewritten_after("train")).weights), learnt(bundle.weights))
    other = rewritten_after("val")
    ours, theirs = Predictor(bundle, graph), Predictor(fit(spec, other), other)
    assert ours.validate() == theirs.validate()
    assert ours.evaluate("test") != theirs.evaluate("test")


def test_a_method_that_stores_vectors_refuses_a_time_split(read):
    with pytest.raises(InputError, match=r"split\.kind: deepwalk cannot score nodes"):
        fit(small_spec(split__kind="time", method__name="deepwalk"), read())


@pytest.mark.parametrize("method", ["gcensor", "gcensor_paper", "supervised", "autogcl", "dgi"])
def test_class_weights_raise_the_recall_of_a_rare_class(method):
    rng = np.random.default_rng(0)
    y = (np.arange(600) % 12 == 0).astype(int)
    x = rng.standard_normal((600, 4)) + 0.6 * y[:, None]
    graph = Graph.from_edges(rng.integers(600, size=(2, 600)), x, y, classes=["common", "rare"])

    def recall(weights):
        train = {"epochs": 6, "lr": 0.02, "monitor": "roc_auc", "class_weights": weights}
        bundle = fit(small_spec(method__name=method, train=train), graph)
        return Predictor(bundle, graph).evaluate()["recall/rare"]

    assert min(recall("balanced"), recall({"rare": 20})) > recall(None) + 0.2


@pytest.mark.parametrize("part", [0, 1, 2])
def test_a_class_of_one_node_breaks_nothing_wherever_it_falls(part):
    y, split = GRAPH.y.copy(), np.arange(120) // 40
    y[40 * part] = 3
    graph = Graph.from_edges(GRAPH.edge_index, GRAPH.x, y, split=split)
    spec = small_spec(split={"kind": "given"}, train__class_weights="balanced")
    bundle = fit(spec.with_values({"train.monitor": "pr_auc"}), graph)
    predictor = Predictor(bundle, graph)
    for found in (predictor.validate(), predictor.evaluate(), *baselines(bundle, graph).values()):
        assert np.isfinite(list(found.values())).all() and "macro_f1" in found
    assert np.sum(predictor.diagnose().confusion) == 40


def test_balanced_weights_do_not_favour_a_class_without_training_nodes():
    y, split = GRAPH.y.copy(), np.arange(120) // 40
    y[-1] = 3
    graph = Graph.from_edges(GRAPH.edge_index, GRAPH.x, y, split=split)
    spec = small_spec(split={"kind": "given"}, train__class_weights="balanced", train__epochs=1)
    *others, absent = fit(spec, graph).label_weights
    assert absent == min(others)


def test_labels_of_one_class_are_refused_however_many_classes_are_named():
    signs = np.where(GRAPH.y, 1, -1)
    graph = Graph.from_edges(GRAPH.edge_index, GRAPH.x, signs, classes=["honest", "fraud"])
    with pytest.raises(InputError, match=r"only one class.*If -1 is a class"):
        fit(small_spec(), graph)


def test_the_baselines_are_the_commonest_training_class_and_an_mlp_on_the_same_split():
    spec = small_spec(split__seed=5, seeds=[3])
    bundle = fit(spec, GRAPH)
    train, test = (GRAPH.y[rows_in(bundle.split, part)] for part in ("train", "test"))
    found = baselines(bundle, GRAPH)
    assert found["majority"]["accuracy"] == np.mean(test == np.bincount(train).argmax())
    mlp = fit(spec.with_values({"method.name": "mlp"}), GRAPH)
    assert found["features_only"] == Predictor(mlp, GRAPH).evaluate()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"train__class_weights": {"d": 2}}, "train.class_weights: There is no class 'd'"),
        ({"train__class_weights": {"a": 0}}, "train.class_weights: Give 'balanced'"),
        ({"train__monitor": "recall/d"}, "train.monitor: There is no class 'd'"),
        ({"train__monitor": "f1"}, "train.monitor: 'f1' is no metric.*macro_f1"),
        ({"train__monitor": "flip"}, "train.monitor: flip is known only after"),
        ({"split__kind": "time"}, "split.kind: .* `time_column`"),
    ],
)
def test_a_spec_that_does_not_suit_the_graph_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        fit(small_spec(**values), GRAPH)
