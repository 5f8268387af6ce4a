"""What a plan settles before any fit starts."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pytest

from gcensor_core import Graph, Spec, fit
from gcensor_core.base.errors import InputError
from gcensor_core.data import splits
from gcensor_core.inference.inputs import featurised
from gcensor_core.spec.model import make_method
from gcensor_core.training.settling import settle
from gcensor_service.protocol.plan import make_plan
from gcensor_service.storage.storage import Storage
from support import small_graph

EVEN = small_graph(nodes=200, edges=400)
RARE = replace(EVEN, y=(np.arange(200) % 10 == 0).astype(int), classes=("honest", "fraud"))
GRAPHS = {"even": EVEN, "rare": RARE}


@pytest.fixture
def plan(tmp_path):
    def make(graphs=GRAPHS, most=10**9, **spec):
        spec = Spec.parse({"dataset": "rare"} | spec)
        return make_plan(spec, lambda name: (name, graphs[name]), Storage(tmp_path), 10**4, most)

    return make


@pytest.mark.parametrize(
    "stated",
    [
        {},
        {"split": {"kind": "degree", "seed": "per_seed"}, "seeds": [3]},
        {"split": {"stratify": False}, "train": {"monitor": "loss"}},
        {"method": {"name": "gcensor_paper"}},
    ],
)
def test_a_cell_is_settled_as_a_fit_is(plan, stated):
    [cell] = plan(**stated).cells
    spec, chosen = settle(Spec.parse({"dataset": "rare"} | stated), RARE)
    assert (cell.spec.model_dump(), cell.chosen) == (spec.model_dump(), chosen)
    again, left = settle(Spec.parse(cell.spec.model_dump(mode="json")), RARE)  # as in its trial
    assert (again.model_dump(), left) == (spec.model_dump(), {})


@pytest.mark.parametrize(
    ("stated", "metric"),
    [
        ({}, "pr_auc/fraud"),
        ({"search": {}}, "pr_auc/fraud"),
        ({"search": {"metric": "accuracy"}}, "accuracy"),
        ({"search": {"metric": "flip"}}, "flip"),
        ({"train": {"monitor": "macro_f1"}}, "macro_f1"),
        ({"grid": {"train.monitor": ["accuracy", "loss"]}}, "pr_auc/fraud"),
        ({"search": {"space": {"train.monitor": {"choice": ["loss"]}}}}, "pr_auc/fraud"),
        ({"grid": {"dataset": ["even", "rare"]}}, "pr_auc"),
        ({"dataset": "even"}, "accuracy"),
    ],
)
def test_accuracy_is_the_metric_only_if_it_is_stated_or_no_class_is_rare(plan, stated, metric):
    made = plan(**stated)
    assert made.metric == made.search.metric == metric


def test_a_grid_draws_each_split_as_often_as_one_cell_does(plan, monkeypatch):
    monkeypatch.setattr(splits, "shuffled", drawn := Mock(wraps=splits.shuffled))
    plan()
    once = drawn.call_count
    plan(grid={"encoder.hidden": [4, 8, 12, 16]})
    assert drawn.call_count == 2 * once > 0


@pytest.mark.parametrize(
    "stated",
    [{}, {"split": {"kind": "time"}}, {"inputs": {"edges": False}}, {"method": {"name": "mlp"}}],
)
def test_the_limit_on_parameters_counts_what_reads_the_edges(plan, stated):
    ends = EVEN.edge_index[:, ::3]
    rows = np.arange(ends.shape[1])
    graph = Graph.from_edges(
        ends,
        None,
        RARE.y,
        table=pa.table({}),
        edge_type=rows % 3,
        edge_time=rows,
        edge_columns=pa.table({"amount": rows * 0.5}),
    )
    stated = stated | {"train": {"epochs": 1}, "encoder": {"hidden": 8}}
    bundle = fit(Spec.parse({"dataset": "rare"} | stated), graph)
    method = make_method(bundle.spec, featurised(graph, bundle.transform), bundle.edge_transform)
    count = sum(parameter.numel() for parameter in method.parameters())
    with pytest.raises(InputError, match=f"has {count:,} parameters"):
        plan({"rare": graph}, count - 1, **stated)


@pytest.mark.parametrize("edges", [True, False])
def test_the_limit_counts_the_parameters_of_a_model_for_a_graph_without_features(plan, edges):
    graphs = {"rare": Graph.from_edges(RARE.edge_index, None, RARE.y, table=pa.table({}))}
    spec = {"method": {"name": "supervised"}, "inputs": {"edges": edges}, "train": {"epochs": 1}}
    weights = fit(Spec.parse({"dataset": "rare"} | spec), graphs["rare"]).weights
    count = sum(w.numel() for k, w in weights.items() if not k.endswith(("centre", "deviation")))
    plan(graphs, count, **spec)
    with pytest.raises(InputError, match=f"has {count:,} parameters"):
        plan(graphs, count - 1, **spec)
