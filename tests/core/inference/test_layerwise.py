from dataclasses import replace

import numpy as np
import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.ego import batch
from gcensor_core.inference import layerwise
from gcensor_core.inference.inference import Inference
from support import ENCODERS, built, small_graph, small_spec


@pytest.fixture
def layers_run(monkeypatch):
    """Makes a small graph count as a large one, and lists the layers that then run on their own."""
    seen, layer = [], layerwise._layer
    monkeypatch.setattr(batch, "INFERENCE_EDGES", 100)
    monkeypatch.setattr(layerwise, "CHUNK_NUMBERS", 400)
    monkeypatch.setattr(layerwise, "_layer", lambda *given: seen.append(given[1]) or layer(*given))
    return seen


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize(("layers", "fanout", "extras"), [(1, None, False), (3, 3, True)])
def test_it_equals_each_ego_graph_alone(encoder, layers, fanout, extras, layers_run):
    settings = {"name": encoder, "layers": layers, "residual": extras, "batch_norm": extras}
    spec = small_spec(method__name="supervised", encoder=settings, train__fanout=fanout)
    method, loader = built(spec, small_graph(sparse=extras))
    loader, egos = (
        loader.without(np.array([[0], [1]])),
        np.random.default_rng(0).permutation(60)[:50],
    )
    loader = replace(loader, known_labels=np.where(np.arange(60) % 6, -1, loader.graph.y))
    together = Inference(method.eval(), loader).embed(egos)
    assert layers_run == list(range(layers))
    torch.testing.assert_close(together, method.encoder.embed(loader.batch(egos))[0])


@pytest.mark.parametrize("view", ["raw", "positive"])
def test_all_nodes_and_a_warm_model_give_exactly_the_single_answers(view, layers_run):
    graph = small_graph()
    bundle = fit(
        small_spec(method={"scorer": "learned", "predict_on": view}, train__epochs=1), graph
    )
    cold, warm = Predictor(bundle, graph), Predictor(bundle, graph)
    layers_run.clear()
    warm.warm_up()
    assert layers_run[:2] == [0, 1]
    assert warm.nbytes > cold.nbytes and warm.explain("20") == cold.explain("20")
    singly = [list(cold.predict_one(node).probabilities.values()) for node in range(60)]
    assert warm.predict_all().tolist() == singly
