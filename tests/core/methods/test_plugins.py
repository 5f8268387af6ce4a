"""The example package, built and installed as its user would."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch_geometric.explain.algorithm.utils import set_masks

from gcensor_core import Bundle, Predictor, fit
from gcensor_core.base.errors import InputError
from gcensor_core.methods import METHODS
from gcensor_core.nn.encoder_config import LAYERS
from gcensor_core.training.baselines import baselines
from support import ROOT, built, payments_graph, small_graph, small_spec

GRAPH = small_graph()
BARE = {"edges": False, "labels": False}  # so that the plugin's messages are all that a layer has
OTHERS = """
[gcensor.encoders]
pyg_gcn = torch_geometric.nn:GCNConv
pyg_gat = torch_geometric.nn:GATConv
linear = torch.nn:Linear
[gcensor.methods]
broken = no_such_module:Method
supervised = gcensor_example:DropEdge
"""


def forget_plugins():
    for table in (METHODS, LAYERS):
        vars(table).pop("_points", None)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--target", folder]
    install = [sys.executable, "-m", "pip", "install", *offline, ROOT / "examples/plugin"]
    subprocess.run(install, check=True, capture_output=True)
    (others := folder / "others-1.dist-info").mkdir()
    (others / "METADATA").write_text("Name: others\nVersion: 1\n")
    (others / "entry_points.txt").write_text(OTHERS)
    return folder


@pytest.fixture(autouse=True)
def _installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    forget_plugins()
    yield
    forget_plugins()


@pytest.mark.parametrize(
    "encoder, method",
    [
        ({"name": "difference"}, {"name": "gcensor"}),
        ({"name": "transformer", "options": {"heads": 2, "concat": False}}, {"name": "gca"}),
        ({"name": "difference", "residual": True}, {"name": "dgi"}),
        ({"name": "sage"}, {"name": "drop_edge", "rate": 0.5}),
    ],
    ids=lambda section: section["name"],
)
def test_plugins_train_are_stored_and_explain(encoder, method, tmp_path):
    spec = small_spec(encoder=encoder | {"hidden": 8}, method=method, train__epochs=12)
    fit(spec, GRAPH).save(tmp_path / "bundle")
    predictor = Predictor(Bundle.load(tmp_path / "bundle"), GRAPH)
    assert predictor.bundle.spec.method.model_dump().items() >= method.items()
    assert predictor.evaluate()["accuracy"] > (0.5 if spec.method.probing else 0.75)
    assert predictor.quality().faithfulness.nodes
    assert all(edge.effect for edge in predictor.explain("3").edges if edge.hop == 1)
    assert "features_only" in baselines(predictor.bundle, GRAPH)


def test_the_scorer_learns_through_a_plugins_messages():
    spec = small_spec(
        encoder__name="difference", method={"name": "gcensor_paper", "alpha": 0}, inputs=BARE
    )
    method, loader = built(spec, small_graph(sparse=True))
    method.step(loader, np.arange(8), np.random.default_rng(0)).total.backward()
    assert method.scorer.out_weight.grad.all()


@pytest.mark.parametrize("name", ["difference", "pyg_gcn", "pyg_gat"])
def test_a_hard_mask_gives_what_pyg_gives_without_those_edges(name):
    method, loader = built(small_spec(encoder__name=name, encoder__dropout=0, inputs=BARE), GRAPH)
    batch = loader.batch(np.array([3]))
    kept = torch.rand(len(batch.source)) < 0.7
    x, edges = batch.x.values[batch.row], torch.stack([batch.source, batch.target])[:, kept]
    for layer in method.encoder.layers:
        plain = LAYERS[name](x.shape[1], 8)
        plain.load_state_dict(layer.state_dict())
        x = plain(x, edges).relu()
    torch.testing.assert_close(method.encoder.embed(batch, kept.float())[0], x[:1])


@pytest.mark.parametrize("graph", [GRAPH, payments_graph()], ids=["plain", "edge data"])
def test_answers_are_exact_and_repeat_even_if_a_layer_reads_its_sources_degrees(graph):
    predictor = Predictor(fit(small_spec(encoder__name="pyg_gcn"), graph), graph)
    nodes = [str(node) for node in range(12)]
    alone = [predictor.explain(node) for node in nodes]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(predictor.explain, nodes)) == alone
    for together, answer in zip(predictor.predict(nodes).predictions, alone, strict=True):
        assert together.probabilities == pytest.approx(answer.prediction.probabilities)

    answer = alone[0]
    for edge in (edge for edge in answer.edges if edge.effect_exact):
        after = predictor.predict(["0"], [(edge.source, edge.target)]).predictions[0]
        p = np.array([a.probabilities[answer.prediction.label] for a in (answer.prediction, after)])
        assert edge.effect == pytest.approx(-np.diff(np.log(p / (1 - p)))[0], abs=1e-3)


def test_pygs_masks_reach_a_plugin_once():
    predictor = Predictor(fit(small_spec(encoder__name="difference"), GRAPH), GRAPH)
    model, data = predictor.pyg_explainer().model, GRAPH.to_pyg()
    kept = torch.rand(data.num_edges) < 0.5
    expected = model(data.x, data.edge_index[:, kept])
    set_masks(model, kept.float(), data.edge_index, apply_sigmoid=False)
    torch.testing.assert_close(model(data.x, data.edge_index), expected)


@pytest.mark.parametrize(
    "values, fault",
    [
        ({"method__name": "broken"}, "method.name: .* does not load. .*no_such_module"),
        ({"method__name": "drop_edges"}, "Did you mean 'drop_edge'"),
        ({"method": {"name": "drop_edge", "rate": 2}}, "method.rate"),
        ({"encoder__name": "linear"}, "encoder.name: .* subclass of MessagePassing"),
        ({"encoder": {"name": "difference", "options": {"k": 1}}}, "encoder.options: .*'k'"),
        ({"encoder": {"name": "transformer", "options": {"heads": 2}}}, "options: .* 128 .* 64"),
        ({"encoder__options": {"k": 1}}, "encoder.options: They are for plugins"),
    ],
)
def test_a_fault_is_named_when_the_spec_is_read(values, fault):
    with pytest.raises(InputError, match=fault):
        small_spec(**values)


def test_a_plugin_cannot_take_a_built_in_name():
    assert METHODS["supervised"].__name__ == "Supervised"
