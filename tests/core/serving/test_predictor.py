from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.base.errors import InputError, NotFoundError
from gcensor_core.ego import batch
from support import ENCODERS, neighbours, small_graph, small_spec, without

GRAPH = small_graph()
NODES = [str(row) for row in range(60)]


@pytest.fixture(scope="module")
def predictor():
    return Predictor(fit(small_spec(train__fanout=4, encoder__hidden=64), GRAPH), GRAPH)


def test_answers_repeat_exactly_alone_batched_and_on_any_number_of_threads(predictor, monkeypatch):
    together = predictor.predict(NODES).predictions
    assert together == [predictor.predict_one(node) for node in NODES]
    monkeypatch.setattr(batch, "INFERENCE_EGOS", 7)
    torch.set_num_threads(2)
    try:
        assert predictor.predict(NODES[::-1] * 2).predictions == together[::-1] * 2
    finally:
        torch.set_num_threads(1)


def test_concurrent_requests_do_not_disturb_each_other(predictor):
    def ask(node):
        cut = [(node, other) for other in neighbours(GRAPH, int(node))[:1]]
        return predictor.explain(node), predictor.predict([node], cut), predictor.predict(NODES)

    alone = [ask(node) for node in NODES]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, NODES)) == alone


def test_test_metrics_come_from_the_served_predictions(predictor):
    tested = [p for p in predictor.predict(NODES).predictions if p.split == "test"]
    truth = [(p, GRAPH.classes[GRAPH.y[int(p.node)]]) for p in tested]
    accuracy = np.mean([p.label == label for p, label in truth])
    loss = -np.mean([np.log(p.probabilities[label]) for p, label in truth])
    found = predictor.evaluate()
    assert (found["accuracy"], found["loss"]) == pytest.approx((accuracy, loss), abs=1e-6)


def test_embeddings_are_what_the_classifier_reads(predictor):
    weight, bias = (predictor.bundle.weights[f"encoder.classify.{p}"] for p in ("weight", "bias"))
    scores = torch.tensor(predictor.embed(["9", "2", "9"])) @ weight.T + bias
    scores /= predictor.bundle.temperature
    served = [list(p.probabilities.values()) for p in predictor.predict([9, 2, 9]).predictions]
    torch.testing.assert_close(scores.softmax(1), torch.tensor(served))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_removing_edges_equals_a_graph_without_them(encoder):
    bundle = fit(small_spec(encoder__name=encoder, train__fanout=None), GRAPH)
    gone = [(a, b) for a, b in GRAPH.edge_index.T.tolist() if (a + 2 * b) % 7 == 0]
    smaller = without(GRAPH, gone)
    wanted = Predictor(replace(bundle, fingerprint=smaller.fingerprint), smaller).predict(NODES)
    predictor = Predictor(bundle, GRAPH)
    assert predictor.predict(NODES, gone) == wanted
    assert predictor.predict(NODES) != wanted


def test_removing_an_edge_outside_the_sample_warns_and_changes_nothing_without_counts():
    spec = small_spec(train__fanout=4, train__epochs=1, inputs={"edges": False, "labels": False})
    predictor = Predictor(fit(spec, GRAPH), GRAPH)
    listed = {end for edge in predictor.explain("0").edges for end in (edge.source, edge.target)}
    unseen = next(str(other) for other in neighbours(GRAPH, 0) if str(other) not in listed)
    answer = predictor.predict(["0"], [("0", unseen)])
    assert answer.predictions == [predictor.predict_one("0")]
    [warning] = answer.warnings
    assert f"'0' and '{unseen}' is outside" in warning and "counts" not in warning


@pytest.mark.parametrize(
    ("call", "error", "field"),
    [
        (lambda p: p.predict(["0", "nobody"]), NotFoundError, "nodes"),
        (lambda p: p.predict("12"), InputError, "nodes"),
        (lambda p: p.predict([]), InputError, "nodes"),
        (lambda p: p.predict(["0"], [("0", "59")]), InputError, "remove_edges"),
        (lambda p: p.predict(["0"], [("0", "nobody")]), InputError, "remove_edges"),
        (lambda p: p.explain("nobody"), NotFoundError, "node"),
        (lambda p: p.explain("0", threshold=2), InputError, "threshold"),
        (lambda p: p.explain("0", top=-1), InputError, "top"),
        (lambda p: p.evaluate("validation"), InputError, "part"),
    ],
)
def test_bad_requests_name_their_field(predictor, call, error, field):
    with pytest.raises(InputError) as caught:
        call(predictor)
    assert (caught.type, caught.value.field) == (error, field)
