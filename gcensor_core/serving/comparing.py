"""A champion against a challenger: on one graph, and on nodes that neither has learnt from."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from gcensor_core.answers.comparison import Comparison, MetricDifference, SettingDifference
from gcensor_core.base.config import flatten
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.features.matching import named
from gcensor_core.data.features.schema import places_by_name
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.overruling import without_false_label
from gcensor_core.data.parts import PARTS
from gcensor_core.evaluation.metrics import OF_PREDICTIONS, PER_CLASS, class_of
from gcensor_core.evaluation.paired import Outcomes, differences, has_enough
from gcensor_core.serving.applying import moved
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.loaded import LoadedModel


def compare_models(
    champion: LoadedModel,
    challenger: LoadedModel,
    graph: Graph | None = None,
    metric: str | None = None,
) -> Comparison:
    """On `graph`, which by default is the challenger's. Each is applied to it if need be.

    The labels of the judged nodes are hidden from both, and both may read all the others.
    The verdict goes by `metric`, or else by the one that picked the challenger's epoch.
    """
    pair = {"champion": champion, "challenger": challenger}
    graph = challenger.source_graph if graph is None else graph
    warnings: list[str] = []
    if (transform := challenger.bundle.transform) is not None:
        graph = without_false_label(graph, transform.encodings, warnings)
    labelled = int((graph.y != UNLABELLED).sum())
    classes, older = challenger.bundle.classes, champion.bundle.classes
    classes += tuple(compress(older, places_by_name(older, classes) < 0))
    if metric is not None:
        _check_metric(metric, classes)
    graph = _with_shared_classes(graph, champion, challenger, warnings)
    models = [_on(graph, model, side, warnings) for side, model in pair.items()]

    test = PARTS.index("test")
    unseen = (champion.learnt.split_of(graph) == test) & (challenger.learnt.split_of(graph) == test)
    rows, known = np.flatnonzero(unseen), np.flatnonzero((graph.y != UNLABELLED) & ~unseen)
    y, found = models[1].graph.y[rows], []  # the challenger's classes come first
    if len(rows):
        first, second = (_outcomes(model, rows, known, classes) for model in models)
        found = differences(first, second, y, classes)
    wanted = metric or challenger.bundle.spec.train.monitor
    by_name = {entry.metric: entry for entry in found}
    if found and wanted not in by_name:
        warnings.append(f"{wanted} cannot be measured on these nodes, so accuracy decides.")
        wanted = "accuracy"
    found.sort(key=lambda entry: (entry.metric != wanted, class_of(entry.metric) is not None))
    if found:
        enough = has_enough(wanted, np.bincount(y, minlength=len(classes)), classes)
        verdict = _verdict(found[0], len(rows), enough)
    else:
        verdict = _no_nodes(labelled)
    return Comparison(
        verdict=verdict,
        metric=wanted,
        better=found[0].better if found else None,
        nodes=len(rows),
        left_out=labelled - len(rows),
        metrics=found,
        settings=differing_settings(champion.bundle, challenger.bundle),
        warnings=warnings,
    )


def differing_settings(champion: Bundle, challenger: Bundle) -> list[SettingDifference]:
    """Of two methods, the settings that only one has are left out."""
    a, b = _settings(champion), _settings(challenger)
    same_method = a["method.name"] == b["method.name"]
    return [
        SettingDifference(setting=key, champion=a.get(key), challenger=b.get(key))
        for key in a | b
        if a.get(key) != b.get(key)
        and (same_method or not key.startswith("method.") or (key in a and key in b))
    ]


def _settings(bundle: Bundle) -> dict[str, Any]:
    trained_on = bundle.origin.dataset if bundle.origin else bundle.spec.dataset
    stated = bundle.spec.model_dump(mode="json", exclude={"name", "dataset", "resources"})
    threshold = bundle.cut and bundle.cut.threshold
    return {"trained_on": trained_on} | flatten(stated) | {"decision.threshold": threshold}


def _check_metric(metric: str, classes: tuple[str, ...]) -> None:
    of_class = metric.partition("/")[0] in PER_CLASS and class_of(metric) in classes
    if not (of_class or metric in OF_PREDICTIONS):
        choices = [*OF_PREDICTIONS, *(f"{rate}/{classes[0]}" for rate in PER_CLASS)]
        raise InputError("metric", f"{metric!r} is no metric of these. {suggest(metric, choices)}")


def _with_shared_classes(
    graph: Graph, champion: LoadedModel, challenger: LoadedModel, warnings: list[str]
) -> Graph:
    """A new class is a reason to train a challenger, so it must not prevent the comparison."""
    known = [places_by_name(graph.classes, m.bundle.classes) >= 0 for m in (champion, challenger)]
    if not (shared := known[0] & known[1]).any() and len(graph.classes):
        raise InputError(
            "models",
            f"The champion has the classes {named(champion.bundle.classes)}, the challenger "
            f"{named(challenger.bundle.classes)}, and the graph {named(graph.classes)}. Compare "
            "models of the same task.",
        )
    hidden = ~np.append(shared, True)[graph.y]
    if not hidden.any():
        return graph
    warnings.append(
        f"Not both models know {named([graph.classes[c] for c in np.unique(graph.y[hidden])])}, "
        f"so the {int(hidden.sum()):,} nodes with such a label were left out."
    )
    return replace(graph, y=np.where(hidden, UNLABELLED, graph.y))


def _on(graph: Graph, model: LoadedModel, side: str, warnings: list[str]) -> LoadedModel:
    if graph.fingerprint not in (model.bundle.fingerprint, model.source_graph.fingerprint):
        try:
            model = LoadedModel(moved(model, graph), graph)
        except InputError as error:
            cause = f"The {side} cannot be applied to the graph of the comparison."
            raise InputError(error.field, f"{cause} {error.message}") from None
    warnings += [f"{side.capitalize()}: {warning}" for warning in model.graph_warnings]
    return model


def _outcomes(
    model: LoadedModel, rows: np.ndarray, known: np.ndarray, classes: tuple[str, ...]
) -> Outcomes:
    """In the order of `classes`."""
    own, places = model.scores_knowing(known, rows), places_by_name(model.bundle.classes, classes)
    scores = np.full((len(rows), len(classes)), np.finfo(np.float32).min, np.float64)
    scores[:, places] = own
    return Outcomes(scores, places[model.label_numbers(np.exp(own))])


def _verdict(found: MetricDifference, nodes: int, enough: bool) -> str:
    figures = (
        f"On the {nodes:,} nodes that neither has learnt from, the challenger's {found.metric} is "
        f"{found.challenger:.3f} and the champion's {found.champion:.3f}, a difference of "
        f"{found.difference:+.3f} (95% interval: {found.low:+.3f} to {found.high:+.3f})."
    )
    if not enough:
        return f"Too few labelled nodes are left to tell which is better. {figures}"
    if found.better is None:
        return f"Neither is clearly better. {figures}"
    return f"The {found.better} is better. {figures}"


def _no_nodes(labelled: int) -> str:
    if not labelled:
        return "They cannot be compared, as no node has a label. Use a dataset with labels."
    return (
        f"They cannot be compared, as each of the {labelled:,} labelled nodes trained or "
        "validated one of them, or is of a class that one lacks. Use a dataset with newly "
        "labelled nodes, or train both with the same split."
    )
