"""Setting a model's operating point, and reporting how it does."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gcensor_core.answers.decision import Cut, OperatingPoint, Rate, Rates
from gcensor_core.answers.rounding import rounded
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import require_labels
from gcensor_core.evaluation.cuts import Curve, rates
from gcensor_core.kernels.devices import Device
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.loaded import LoadedModel
from gcensor_core.spec.decision import Decision

FEW = 20  # nodes behind a precision or a recall, below which a cut is shaky
MOST_LISTED = 30  # classes in an error


def decide(model: LoadedModel, decision: Decision | Mapping[str, Any]) -> Bundle:
    """A new bundle whose labels follow `decision`, in place of any earlier one.

    No test label has any part in it. A goal that cannot be met is refused, with one that can.
    """
    try:
        decision = Decision.parse(decision)
    except InputError as error:
        raise InputError(f"decision.{error.field}".rstrip("."), error.message) from None
    place = class_place(decision.label, model.bundle.classes, "decision.class")
    probability, truth = validation_scores(model, place)
    goal, value = decision.goal
    if goal == "probability":
        threshold = value
    elif goal == "share":
        threshold = _for_share(model.probabilities_without_test_labels()[:, place], value)
    elif not truth.any():
        raise InputError(
            f"decision.{goal}",
            f"No validation node of this version is of the class {decision.label!r}, so its "
            f"{goal} cannot be set. Use the goal `share` or `probability`, or train a new model "
            "with more such labels.",
        )
    else:
        curve = Curve.of(probability, truth)
        point = _for_precision(curve, value) if goal == "precision" else _for_recall(curve, value)
        threshold = curve.threshold[point]
    threshold = float(rounded(np.array(threshold)))
    cut = Cut(
        label=decision.label,
        threshold=threshold,
        goal=goal,
        value=value,
        validation=rates(probability >= np.float32(threshold), truth),
    )
    spec = model.bundle.spec.model_copy(update={"decision": decision})
    return replace(model.bundle, spec=spec, cut=cut, unmet_goal=None, verdict=model.verdict)


def check_decision(decision: Decision | None, graph: Graph) -> None:
    """Before a fit, raise what can be known without one."""
    require_labels(graph)
    if decision is None:
        return
    place = class_place(decision.label, graph.classes, "decision.class")
    if not (graph.y == place).any():
        cause = f"No node is labelled {decision.label!r}, so no model can learn to find it."
        raise InputError("decision.class", f"{cause} Label some, or name another class.")


def decide_after_fit(bundle: Bundle, graph: Graph, device: Device = "cpu") -> Bundle:
    """With the cut that its spec asks for, if any.

    A goal that is out of reach must not cost the fit. The bundle then has no cut, and its
    `unmet_goal` says what can be reached.
    """
    if bundle.spec.decision is None:
        return bundle
    try:
        return decide(LoadedModel(bundle, graph, device=device), bundle.spec.decision)
    except InputError as error:
        message = (
            f"The model has no operating point, as its goal was not met. {error.message} "
            "A goal can be set for the trained model, with no further fit."
        )
        warnings.warn(message, stacklevel=3)
        return replace(bundle, unmet_goal=message)


def operating_point(model: LoadedModel) -> OperatingPoint | None:
    """The model's cut, and how it does on the test nodes. None for a model without one."""
    if (cut := model.bundle.cut) is None:
        return None
    (scores, y), place = model.outcomes("test"), model.bundle.classes.index(cut.label)
    test = rates(model.label_numbers(np.exp(scores)) == place, y == place)
    return OperatingPoint(
        **dict(cut), test=test, summary=_summary(cut, test), warnings=_warnings(cut, test)
    )


def class_place(label: str, classes: Sequence[str], field: str) -> int:
    if (label := str(label)) in classes:
        return classes.index(label)
    cure = suggest(label, classes)
    if len(classes) > MOST_LISTED:
        cure = cure.partition("The choices")[0] + f"Name one such as {classes[0]!r}."
    raise InputError(field, f"There is no class {label!r}. {cure}")


def validation_scores(model: LoadedModel, place: int) -> tuple[np.ndarray, np.ndarray]:
    """Each validation node's served probability of a class, and whether it is of that class."""
    scores, y = model.outcomes("val")
    return np.exp(scores[:, place]).astype(np.float32), y == place


def _for_precision(curve: Curve, value: float) -> int:
    if (allowed := curve.precision >= value).any():
        return curve.best_of(allowed)
    best = curve.best_of(curve.precision == curve.precision.max())
    reachable = np.floor(curve.precision[best] * 1000) / 1000
    raise InputError(
        "decision.precision",
        f"No cut reaches a precision of {value:g} on the validation nodes. The highest is "
        f"{reachable:g}, with a recall of {curve.recall[best]:.3g}. Ask for that or less.",
    )


def _for_recall(curve: Curve, value: float) -> int:
    return int((curve.recall >= value).argmax())


def _for_share(probability: np.ndarray, value: float) -> float:
    """Nodes of equal probability stay together, and no more than the share is flagged."""
    curve, count = Curve.of(probability, np.zeros(len(probability), bool)), len(probability)
    if not (allowed := int((curve.flagged / count <= value).sum())):
        raise InputError(
            "decision.share",
            f"No cut flags as few as {value:g} of the {count:,} nodes, because the highest "
            f"probability is held by {curve.flagged[0]:,} of them. The smallest share is "
            f"{np.ceil(curve.flagged[0] / count * 1e6) / 1e6:g}. Ask for that or more.",
        )
    return curve.threshold[allowed - 1]


def _interval(rate: Rate) -> str:
    return f"{rate.value:.1%} (95% interval: {rate.low:.1%} to {rate.high:.1%})"


def _summary(cut: Cut, test: Rates | None) -> str:
    rule = f"A node is labelled {cut.label!r} from a probability of {cut.threshold:.4g}."
    if test is None:
        return f"{rule} This version has no test nodes to check that on."
    found = [rule, f"That flags {test.share.count:,} of {test.share.total:,} test nodes."]
    for name, rate in (("precision", test.precision), ("recall", test.recall)):
        found += [f"The {name} is {_interval(rate)}."] if rate else []
    return " ".join(found)


def _warnings(cut: Cut, test: Rates | None) -> list[str]:
    if cut.goal not in ("precision", "recall"):
        return []
    found, set_on = [], getattr(cut.validation, cut.goal)
    if set_on.total < FEW:
        found.append(
            f"The cut's {cut.goal} was set on only {set_on.total} validation "
            f"{'node' if set_on.total == 1 else 'nodes'}, so it may not hold on others. Label "
            "more nodes, or raise `split.val`."
        )
    if (rate := getattr(test, cut.goal, None)) and rate.high < cut.value:
        found.append(
            f"On the test nodes the {cut.goal} is {_interval(rate)}, which is clearly below the "
            f"goal of {cut.value:.1%}."
        )
    return found
