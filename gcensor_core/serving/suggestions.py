"""Nodes whose explanations are worth a first look."""

from collections import Counter
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from gcensor_core.answers.picks import Suggestion, Suggestions
from gcensor_core.data.splits import rows_in
from gcensor_core.explain.quality import at_most
from gcensor_core.serving.finding import describe_node
from gcensor_core.serving.predictor import Predictor

SAMPLE, EACH = 256, 5
ENOUGH_EDGES = 3  # for a picture that has something to divide

_known = WeakKeyDictionary[Predictor, Suggestions]()


def suggest_nodes(predictor: Predictor) -> Suggestions:
    """The sample is fixed and bounded, so answers repeat and any size of graph is quick."""
    if predictor not in _known:
        _known[predictor] = _choose(predictor)
    return _known[predictor]


def _choose(predictor: Predictor) -> Suggestions:
    sample = _scored(predictor, at_most(rows_in(predictor.bundle.split, "val"), SAMPLE))
    surest = [node for _, node in sorted(sample, key=lambda s: (-s[0], -s[1].degree))]
    degrees = np.diff(predictor.graph.indptr)
    hubs = np.argpartition(-degrees, min(EACH, len(degrees)) - 1)[:EACH]
    return Suggestions(
        classes=list(predictor.graph.classes),
        sampled=len(sample),
        confident=_varied(node for node in surest if node.predicted == node.label),
        uncertain=surest[::-1][:EACH],
        misclassified=_varied(node for node in surest if node.predicted != node.label),
        hubs=sorted((n for _, n in _scored(predictor, np.sort(hubs))), key=lambda n: -n.degree),
    )


def _scored(predictor: Predictor, rows: np.ndarray) -> list[tuple[float, Suggestion]]:
    """Each after how sure the model is of it."""
    if not len(rows):
        return []
    chances = predictor.probabilities(rows)
    labels, sureness = predictor.label_numbers(chances), predictor.sureness(chances)
    return [
        (
            float(sure),
            Suggestion(
                **dict(describe_node(predictor, row)),
                predicted=predictor.graph.classes[label],
                probability=float(chance[label]),
            ),
        )
        for row, chance, label, sure in zip(rows.tolist(), chances, labels, sureness, strict=True)
    ]


def _varied(nodes: Iterable[Suggestion]) -> list[Suggestion]:
    """Each predicted class's first, then each one's second. Nodes with few edges come last."""
    seen, turns = Counter[tuple[bool, str]](), []
    for node in nodes:
        few = node.degree < ENOUGH_EDGES
        seen[few, node.predicted] += 1
        turns.append(((few, seen[few, node.predicted]), node))
    return [node for _, node in sorted(turns, key=lambda turn: turn[0])[:EACH]]
