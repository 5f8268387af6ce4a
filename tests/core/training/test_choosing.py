from dataclasses import replace

import numpy as np
import pytest

from gcensor_core import Graph, Spec, fit
from gcensor_core.base.config import flatten
from gcensor_core.base.errors import InputError
from gcensor_core.spec.search import Distribution
from gcensor_core.training.settling import settle
from support import small_graph

PAPERS = {"split": {"train": 0.1, "val": 0.1}}


def graph_of(y, features=4):
    x = np.random.default_rng(0).random((len(y), features)) < 0.1
    return Graph.from_edges([[0], [1]], x, y)


def chosen(graph, searched=None, **spec):
    return settle(Spec.parse({"dataset": "mine"} | spec), graph, searched)[1]


@pytest.mark.parametrize(
    ("counts", "monitor"),
    [
        ([100, 100], "accuracy"),
        ([20, 180], "pr_auc/0"),
        ([100, 60, 40], "accuracy"),
        ([90, 90, 20], "pr_auc"),
    ],
)
def test_a_rare_class_is_watched_by_average_precision(counts, monitor):
    assert chosen(graph_of(np.repeat(range(len(counts)), counts)))["train.monitor"] == monitor


def test_few_columns_are_not_dropped_out_and_few_labels_are_no_input_beside_many_features():
    y = np.arange(600) % 3
    narrow, wide = chosen(graph_of(y), **PAPERS), chosen(graph_of(y, 500), **PAPERS)
    assert narrow["encoder.input_dropout"] == 0 and "encoder.input_dropout" not in wide
    assert narrow["inputs.labels"] and not wide["inputs.labels"]
    assert chosen(graph_of(y, 500))["inputs.labels"]


def test_a_stated_field_wins_and_the_rest_are_reported():
    stated = {"encoder": {"batch_norm": True, "dropout": 0.7}, "train": {"epochs": 1}}
    bundle = fit(Spec.parse({"dataset": "mine"} | stated), small_graph())
    settings = flatten(bundle.spec.model_dump())
    assert settings.items() >= flatten(stated).items() | bundle.chosen.items()
    assert not bundle.chosen.keys() & flatten(stated).keys()
    assert bundle.chosen["encoder.residual"] and not bundle.spec.encoder.layer_norm
    assert fit(bundle.spec, small_graph()).chosen == {}


def test_nothing_is_chosen_that_a_search_varies_or_could_conflict_with():
    space = {"train.lr": [0.1], "encoder.first_hidden": [16, 32], "encoder.name": ["sage", "gin"]}
    found = chosen(small_graph(), {key: Distribution(choice=v) for key, v in space.items()})
    assert not found.keys() & {"train.lr", "encoder.residual", "train.step_fanout"}
    assert found["encoder.layer_norm"]


def test_the_choice_reads_no_validation_or_test_label():
    graph = small_graph(split=np.arange(60) // 20)
    other = replace(graph, y=np.where(graph.split == 0, graph.y, 0))
    assert chosen(graph) == chosen(other)


def test_without_edge_data_and_labels_every_default_is_the_papers():
    assert list(chosen(small_graph(), inputs={"edges": False, "labels": False})) == [
        "train.monitor",
        "method.scorer",
    ]


@pytest.mark.parametrize(
    ("stated", "key", "value"),
    [
        ({"train": {"min_epochs": 150}}, "train.epochs", 150),
        ({"method": {"confidence": 0.8}}, "method.unlabelled", None),
        ({"method": {"keep": 0.2}}, "method.scorer", "learned"),
        ({"method": {"rank": 0}}, "inputs.labels", False),
        ({"method": {"predict_on": "positive"}}, "method.scorer", "gate"),
        ({"encoder": {"hidden": 1}}, "encoder.layer_norm", False),
    ],
)
def test_no_choice_defeats_a_stated_setting(stated, key, value):
    assert chosen(small_graph(), **stated).get(key) == value != chosen(small_graph())[key]


def test_a_training_part_of_one_class_is_refused():
    with pytest.raises(InputError, match="split: Every training node has the class 'a'"):
        chosen(small_graph(split=np.arange(60) % 3))


def test_a_probe_keeps_its_papers_inputs_and_settings():
    spec, _ = settle(Spec(dataset="mine", method={"name": "dgi"}), small_graph())
    assert not (spec.inputs.edges or spec.inputs.labels or spec.encoder.residual)
