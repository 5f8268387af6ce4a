"""With fixed weights, a node's own label changes nothing that is said of that node."""

from dataclasses import replace

import numpy as np
import pytest

from gcensor_core.ego import batch
from gcensor_core.inference import layerwise
from gcensor_service.base.schemas import BatchRequest
from gcensor_service.workers.batch.table import score_rows
from payments import HUB, IDS, chances, graph_of, moved, payment, resampled, trained

MODELS = pytest.mark.parametrize(
    ("layers", "view"), [(layers, view) for layers in (1, 2, 3) for view in ("raw", "positive")]
)


def model(layers, view):
    return trained(encoder__layers=layers, method__predict_on=view, train__fanout=6)


def relabelled(predictor, rows):
    graph = graph_of("payments")
    y = graph.y.copy()
    y[rows] = 1 - y[rows]
    return moved(predictor, replace(graph, y=y))


def all_about(predictor, row):
    node, data = IDS[row], predictor.graph.pairs_only().to_pyg()
    explanation = predictor.explain(node).model_dump()
    del explanation["nodes"][0]["label"]
    scored = score_rows(predictor, range(row + 2), BatchRequest(top_edges=2))
    return [
        predictor.predict_one(node),
        predictor.predict(IDS).predictions[row],
        predictor.predict([node], (), [payment(node, IDS[-1])]),
        predictor.predict_all()[row].tolist(),
        predictor.embed(IDS)[row].tolist(),
        scored.drop_columns("known_label").to_pylist()[row],
        predictor.pyg_explainer().model(data.x, data.edge_index)[row].tolist(),
        explanation,
    ]


@MODELS
def test_a_training_nodes_label_reaches_its_neighbours_and_never_itself(layers, view):
    predictor = model(layers, view)
    row = int(np.flatnonzero(predictor.bundle.split == 0)[0])
    other = relabelled(predictor, [row])
    assert all_about(other, row) == all_about(predictor, row)
    assert (other.predict_all() != predictor.predict_all()).any()


@MODELS
def test_only_the_labels_that_an_explanation_calls_inputs_change_it(layers, view):
    predictor = resampled(model(layers, view), "payments", None)
    answer = predictor.explain(HUB)
    inputs = [IDS.index(node.id) for node in answer.nodes if node.label_is_input]
    assert inputs and 0 not in inputs and (predictor.bundle.split[inputs] == 0).all()
    unread = [row for row in range(len(IDS)) if row not in inputs]
    assert relabelled(predictor, unread).explain(HUB).edges == answer.edges
    assert relabelled(predictor, inputs).explain(HUB).edges != answer.edges


def test_no_label_is_an_input_of_a_model_that_reads_none():
    assert not any(node.label_is_input for node in trained(inputs__labels=False).explain(HUB).nodes)


@MODELS
def test_single_batched_and_layer_wise_answers_agree_exactly(layers, view, monkeypatch):
    predictor = model(layers, view)
    singly = [list(predictor.predict_one(node).probabilities.values()) for node in IDS]
    assert chances(predictor.predict(IDS)).tolist() == singly
    run, embeddings = [], layerwise.embeddings
    monkeypatch.setattr(batch, "INFERENCE_EGOS", 4)
    monkeypatch.setattr(batch.Loader, "reach", 1000)
    monkeypatch.setattr(layerwise, "embeddings", lambda *given: run.append(1) or embeddings(*given))
    assert predictor.predict_all().tolist() == singly and bool(run) == (view == "raw")
