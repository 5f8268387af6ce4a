"""Nodes in the order of one class's probability: what each cut would do, and who is on top."""

from weakref import WeakKeyDictionary

import numpy as np

from gcensor_core.answers.decision import RankedNode, TopNodes, TradeOff, TradeOffPoint
from gcensor_core.base.errors import InputError
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.evaluation.cuts import Curve
from gcensor_core.serving.deciding import class_place, validation_scores
from gcensor_core.serving.loaded import LoadedModel

MOST_POINTS, MOST_NODES = 200, 1000
AT_ONCE = 2**16  # nodes

_leaders = WeakKeyDictionary[LoadedModel, dict[int, TopNodes]]()


def trade_off(model: LoadedModel, label: str | None = None) -> TradeOff:
    """Precision against recall on the validation nodes. `label` is as in `top_unlabelled`."""
    place, cut, points = _place(model, label), model.bundle.cut, []
    probability, truth = validation_scores(model, place)
    if truth.any():
        curve, typical = (
            Curve.of(probability, truth),
            np.sort(model.typical_probabilities[:, place]),
        )
        of_all = 1 - np.searchsorted(typical, curve.threshold) / len(typical)
        columns = curve.threshold, curve.precision, curve.recall, curve.flagged / len(truth), of_all
        points = [
            TradeOffPoint(**dict(zip(TradeOffPoint.model_fields, row, strict=True)))
            for row in np.stack(columns, 1)[curve.thinned(MOST_POINTS)].tolist()
        ]
    label = model.bundle.classes[place]
    return TradeOff(
        label=label,
        nodes=len(truth),
        positives=int(truth.sum()),
        points=points,
        threshold=cut.threshold if cut is not None and cut.label == label else None,
    )


def top_unlabelled(model: LoadedModel, label: str | None = None, count: int = 20) -> TopNodes:
    """By default, `label` is the class of the model's cut, or else the graph's rarest.

    The first call for a class scores every node without a label, and later ones cost nothing.
    """
    if not 1 <= count <= MOST_NODES:
        cure = "To get every node's probabilities, score them all."
        raise InputError("count", f"Give a number from 1 to {MOST_NODES:,}. {cure}")
    place, known = _place(model, label), _leaders.setdefault(model, {})
    if place not in known:
        known[place] = _ranked(model, place)
    return known[place].model_copy(update={"nodes": known[place].nodes[:count]})


def _ranked(model: LoadedModel, place: int) -> TopNodes:
    graph = model.graph
    rows = model.candidates[graph.y[model.candidates] == UNLABELLED]
    probability, labels = np.empty(len(rows), np.float32), np.empty(len(rows), np.int64)
    for start in range(0, len(rows), AT_ONCE):
        part = slice(start, start + AT_ONCE)
        found = model.probabilities(rows[part])
        probability[part], labels[part] = found[:, place], model.label_numbers(found)
    nodes = [
        RankedNode(
            id=graph.id_of(int(rows[i])),
            probability=float(probability[i]),
            predicted=graph.classes[labels[i]],
            degree=int(graph.indptr[rows[i] + 1] - graph.indptr[rows[i]]),
        )
        for i in np.argsort(-probability, kind="stable")[:MOST_NODES]
    ]
    predicted = int((labels == place).sum())
    return TopNodes(
        label=graph.classes[place], unlabelled=len(rows), predicted=predicted, nodes=nodes
    )


def _place(model: LoadedModel, label: str | None) -> int:
    classes, cut, y = model.bundle.classes, model.bundle.cut, model.graph.y
    if label is not None:
        return class_place(label, classes, "class")
    if cut is not None:
        return classes.index(cut.label)
    counts = np.bincount(y[y != UNLABELLED], minlength=len(classes))
    if not counts.any():
        counts = model.typical_probabilities.sum(0)
    return int(counts.argmin())
