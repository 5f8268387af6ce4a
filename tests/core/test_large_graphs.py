"""Cost follows the work. The sizes from which a graph counts as large are lowered to 0 here."""

import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

from gcensor_core import Graph, Predictor, fit
from gcensor_core.base import files
from gcensor_core.base.errors import FormatError, NotFoundError
from gcensor_core.data import graph as graphs
from gcensor_core.data import stored_ids, thinning
from gcensor_core.data.features import FeatureTransform, encoding
from gcensor_core.data.node_types import NodeType
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import SplitConfig
from gcensor_core.ego import summaries
from gcensor_core.ego.batch import Loader
from gcensor_core.inference import inference, inputs
from gcensor_core.inference.inference import Inference
from gcensor_core.methods.gcensor import affinity
from gcensor_core.serving import loaded
from gcensor_core.training.trees import tree_scores
from support import built, payments_graph, small_spec

LABELLED = 40


def count_as_large(monkeypatch):
    monkeypatch.setattr(summaries, "AT_ONCE", 0)
    monkeypatch.setattr(inputs, "MOST_AT_ONCE", 0)
    monkeypatch.setattr(inference, "MOST_SCORED", 0)
    monkeypatch.setattr(loaded, "KEPT_NUMBERS", 0)


def ring(nodes):
    """Each node pays the next two, and only the first few have labels."""
    rng, source = np.random.default_rng(0), np.repeat(np.arange(nodes), 2)
    return Graph.from_edges(
        np.stack([source, (source + np.tile([1, 2], nodes)) % nodes]),
        None,
        np.where(np.arange(nodes) < LABELLED, np.arange(nodes) % 2, -1),
        table=pa.table({"age": rng.random(nodes)}),
        edge_columns=pa.table({"amount": rng.random(2 * nodes)}),
    )


@pytest.mark.parametrize("scorer", ["effect", "agreement", "learned"])
def test_a_fit_its_trees_and_an_answer_read_as_much_of_ten_times_the_graph(scorer, monkeypatch):
    count_as_large(monkeypatch)
    monkeypatch.setattr(affinity, "WALKS", 8)
    read, encode, batch = Counter(), encoding.encode_table, Loader.batch

    def encoding_counted(encodings, table):
        read[table.column_names[0]] += table.num_rows
        return encode(encodings, table)

    def batch_counted(self, egos, **options):
        read["egos"] += len(egos)
        return batch(self, egos, **options)

    def work(graph):
        read.clear()
        bundle = fit(small_spec(method__scorer=scorer, train__epochs=1), graph)
        predictor = Predictor(bundle, graph)
        predictor.warm_up()
        predictor.explain(3, reasons=True)
        if scorer == "effect":
            tree_scores(bundle, graph)
        return read.copy()

    monkeypatch.setattr(encoding, "encode_table", encoding_counted)
    monkeypatch.setattr(Loader, "batch", batch_counted)
    small, large = work(ring(6000)), work(ring(60_000))
    for name in "age", "amount", "egos":
        assert 0 < large[name] < 1.3 * small[name], name


@pytest.mark.parametrize("features", ["table", "matrix"])
def test_a_model_answers_alike_when_its_inputs_are_computed_as_they_are_read(features, monkeypatch):
    graph, record = ring(60), {"age": 0.3}
    if features == "matrix":
        graph, record = graph.with_features(np.arange(60)[:, None] * 100), {"x": [250]}
    bundle = fit(small_spec(method__scorer="effect", train__epochs=1), graph)
    edits = {"new_nodes": [{"id": "new", "features": record}], "add_edges": [("new", "3")]}

    def answers():
        predictor = Predictor(bundle, graph)
        explained = predictor.explain("new", reasons=True, **edits)
        numbers = [edge.probability for edge in explained.edges]
        numbers += [entry.importance for entry in predictor.importance()]
        return np.hstack([numbers, predictor.predict_all().ravel()])

    at_once = answers()
    count_as_large(monkeypatch)
    assert answers() == pytest.approx(at_once, abs=1e-5)


def test_the_learned_scorer_reads_the_beliefs_of_the_last_refresh_however_late(monkeypatch):
    graph, nodes = ring(6000).with_features(np.arange(6000)[:, None] % 7), np.array([9, 500, 9])

    def beliefs_after_a_change():
        torch.manual_seed(0)
        method, _ = built(small_spec(method__scorer="learned", inputs__labels=False), graph)
        method.encoder.classify.weight.data += torch.tensor([[1.0], [0.0]])
        return method._believed(nodes)

    at_once = beliefs_after_a_change()
    count_as_large(monkeypatch)
    monkeypatch.setattr(affinity, "WALKS", 8)
    torch.testing.assert_close(beliefs_after_a_change(), at_once)


def test_random_walks_estimate_which_classes_go_together(monkeypatch):
    graph = payments_graph()
    method, loader = built(small_spec(method__scorer="agreement", inputs__labels=False), graph)
    beliefs = torch.eye(len(graph.classes))[np.arange(60) // 30, None]
    monkeypatch.setattr(Inference, "beliefs", lambda _, nodes: beliefs[nodes])
    exact = affinity.believed_affinity(Inference(method, loader))[:2, :2]
    count_as_large(monkeypatch)
    estimate = affinity.believed_affinity(Inference(method, loader))[:2, :2]
    assert estimate == pytest.approx(exact, abs=0.01) and np.ptp(exact) > 0.03


def test_the_sample_of_unlabelled_nodes_misses_no_type(monkeypatch):
    monkeypatch.setattr(thinning, "MOST_UNLABELLED", 10)
    y, types = np.append(0, np.full(9999, -1)), [NodeType("user", 9998), NodeType("bank", 2)]
    rows = thinning.typical_unlabelled(y, types)
    assert len(rows) == 12 and rows[0] > 0 and rows[-2:].tolist() == [9998, 9999]


def test_nor_does_it_in_the_past_of_a_time_split(monkeypatch):
    monkeypatch.setattr(thinning, "MOST_UNLABELLED", 10)
    time, types = np.append(np.arange(998), [0, 0]), (NodeType("user", 998), NodeType("bank", 2))
    graph, split = replace(ring(1000), time=time, node_types=types), np.full(1000, -1)
    split[500] = 0
    past, _ = as_of("train", graph, SplitConfig(kind="time"), split)
    assert thinning.typical_unlabelled(past.y, past.node_types)[-2:].tolist() == [501, 502]


def test_features_that_are_computed_as_they_are_read_serve_as_a_matrix(monkeypatch):
    transform = FeatureTransform.fit_default(graph := ring(60))
    whole = inputs.featurised(graph, transform)
    count_as_large(monkeypatch)
    lazy = inputs.featurised(graph, transform)
    for rows in 3, [-1, 5]:
        assert np.array_equal(lazy.x[rows], whole.x[rows])
    assert lazy.fingerprint == whole.fingerprint
    assert np.array_equal(lazy.x, whole.x)


def test_ids_that_are_stored_as_arrays_read_as_they_were_given(monkeypatch, tmp_path):
    monkeypatch.setattr(graphs, "MOST_LISTED_IDS", 0)
    monkeypatch.setattr(stored_ids, "BLOCK", 7)
    ids = ("", "é", "\ud800", "a\0", "😀", *map(str, range(55)))
    given = payments_graph(ids=ids)
    given.save(tmp_path / "graph")
    graph = Graph.load(tmp_path / "graph")
    assert not isinstance(graph.ids, tuple)
    assert tuple(graph.ids) == graph.ids[:] == ids and graph.id_of(1) == "é"
    assert list(map(graph.row_of, ids)) == list(range(60))
    assert replace(graph).fingerprint == given.fingerprint
    for unknown in "a", "😀😀", "5 ":
        with pytest.raises(NotFoundError):
            graph.row_of(unknown)


def test_a_large_file_is_verified_again_only_if_it_has_changed(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "LARGE_FILE", 0)
    payments_graph().save(tmp_path / "graph")
    with monkeypatch.context() as patch:
        patch.delattr(files, "_sha256")
        assert Graph.load(tmp_path / "graph").num_nodes == 60
    labels = tmp_path / "graph/y.npy"
    then = labels.stat()
    labels.write_bytes(labels.read_bytes()[:-1] + b"\x07")
    os.utime(labels, ns=(then.st_atime_ns, then.st_mtime_ns + 1))  # clocks may tick slowly
    with pytest.raises(FormatError, match="damaged"):
        Graph.load(tmp_path / "graph")
