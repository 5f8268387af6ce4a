"""Searching for nodes, and suggesting some."""

import numpy as np
import pytest

from gcensor_core import Predictor, fit
from gcensor_core.serving import suggestions
from gcensor_core.serving.finding import find_nodes
from gcensor_core.serving.suggestions import suggest_nodes
from support import small_graph, small_spec


def trained(**extra):
    graph = small_graph(nodes=150, edges=300, **extra)
    return Predictor(fit(small_spec(method__name="mlp", train__epochs=1), graph), graph)


@pytest.fixture(scope="module")
def numbered():
    return trained()


def ids(predictor, text, limit=4):
    return [node.id for node in find_nodes(predictor, text, limit).nodes]


def test_row_numbers_are_found_by_their_start(numbered):
    assert ids(numbered, "14", 20) == ["14", *map(str, range(140, 150))]
    assert ids(numbered, "") == ["0", "1", "2", "3"] and ids(numbered, "0") == ["0"]
    assert [ids(numbered, text) for text in ("01", "150", "x", "٣", "9" * 5000)] == [[]] * 5


def test_an_exact_id_comes_first_and_then_those_that_start_with_the_text():
    named = trained(ids=["Joanna", "ANNE", "annex", *map(str, range(146)), "ann"])
    assert ids(named, "ann") == ["ann", "ANNE", "annex", "Joanna"]
    assert ids(named, " ann\t", 2) == ids(named, "ann", 2) == ["ann", "ANNE"]
    [hub] = find_nodes(named, "joanna", 4).nodes
    assert (hub.label, hub.degree) == ("a", np.diff(named.graph.indptr)[0])


def test_suggestions_are_what_they_say(numbered):
    found = suggest_nodes(numbered)
    every = numbered.predict([str(row) for row in range(150)]).predictions
    val = {p.node: max(p.probabilities.values()) for p in every if p.split == "val"}
    assert found.sampled == len(val)
    assert [node.probability for node in found.uncertain] == pytest.approx(sorted(val.values())[:5])
    assert {node.label == node.predicted for node in found.confident} == {True}
    assert {node.label == node.predicted for node in found.misclassified} == {False}
    assert {node.id for node in found.confident + found.misclassified} <= val.keys()
    assert len({node.predicted for node in found.confident[:3]}) == 3
    degrees = np.sort(np.diff(numbered.graph.indptr))[::-1]
    assert [node.degree for node in found.hubs] == degrees[:5].tolist()


def test_suggestions_score_a_bounded_sample(numbered, monkeypatch):
    monkeypatch.setattr(suggestions, "SAMPLE", 7)
    assert suggest_nodes(Predictor(numbered.bundle, numbered.graph)).sampled == 7
