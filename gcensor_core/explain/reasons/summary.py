"""The reasons as three plain sentences: the answer, the evidence, and what would change it."""

from collections.abc import Sequence
from math import isclose

from gcensor_core.answers.pictures.text import shortened, showable
from gcensor_core.answers.reasons import Contribution, Counterfactual, Value
from gcensor_core.answers.results import Prediction, WhatIf
from gcensor_core.explain.reasons.columns import FAR_EDGES
from gcensor_core.explain.reasons.values import NONE_KNOWN

NAMED_FOR, NAMED_AGAINST, NAMED_EDGES = 3, 2, 3
WORTH_NAMING = 0.15  # of the largest contribution, or of the largest effect
LEAST = 0.05  # in log-odds
LONGEST = 60  # characters of a name or a value
ALIKE = 0.05  # the relative difference within which a value is the typical one
Cut = tuple[str, float] | None  # a class, and the probability from which it is the label


def summarise(
    node: str,
    prediction: Prediction,
    what_if: WhatIf | None,
    columns: Sequence[Contribution],
    effects: Sequence[tuple[str, float]],
    counterfactual: Counterfactual | None,
    has_edges: bool,
    cut: Cut = None,
) -> str:
    """`effects` are those of the node's own edges on its label, each after the neighbour's id."""
    sentences = [_answer(node, prediction, what_if, cut), _evidence(columns, effects)]
    if counterfactual is not None:
        edges, label = _edges(node, counterfactual.edges), _label(counterfactual.prediction, cut)
        sentences.append(f"Without {edges}, it would be {label}.")
    elif has_edges:
        sentences.append("No small set of edges was found whose removal would change the label.")
    return " ".join(sentences)


def _answer(node: str, prediction: Prediction, what_if: WhatIf | None, cut: Cut) -> str:
    if what_if is None:
        return f"The model labels node {_quoted(node)} as {_label(prediction, cut)}."
    counts = (
        (len(what_if.remove_edges), "edge", "removed"),
        (len(what_if.add_edges), "edge", "added"),
        (len(what_if.new_nodes), "node", "added"),
    )
    edits = _listed([f"{_counted(count, noun)} {verb}" for count, noun, verb in counts if count])
    subject = f"{'node' if what_if.real else 'the new node'} {_quoted(node)}"
    real = f", while its real answer is {_label(what_if.real, cut)}" if what_if.real else ""
    return (
        f"This is a what-if: with {edits}, the model would label {subject} as "
        f"{_label(prediction, cut)}{real}."
    )


def _label(prediction: Prediction, cut: Cut) -> str:
    """Under a cut, 94% for the other class can be a close call, so the cut is always given."""
    label, chance = _quoted(prediction.label), prediction.probabilities[prediction.label]
    if cut is None:
        outdone = chance < max(prediction.probabilities.values())
        return f"{label} (probability {_share(chance)}{', enough for this model' * outdone})"
    own, limit = _told_apart(prediction.probabilities[cut[0]], cut[1])
    if prediction.label == cut[0]:
        return f"{label} (probability {own}, which reaches the cut of {limit})"
    also = f"probability {_share(chance)}, and " * (len(prediction.probabilities) > 2)
    return f"{label} ({also}{_quoted(cut[0])} has {own}, below the cut of {limit})"


def _share(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _told_apart(chance: float, threshold: float) -> tuple[str, str]:
    """As percentages, with the fewest decimals at which they differ and the cut is not 0 or 100."""
    for digits in range(7):
        own, limit = f"{chance:.{digits}%}", f"{threshold:.{digits}%}"
        if (own != limit or chance == threshold) and 0 < float(limit[:-1]) < 100:
            break
    return _share(chance) if not digits else own, limit


def _evidence(columns: Sequence[Contribution], effects: Sequence[tuple[str, float]]) -> str:
    columns = [column for column in columns if column.kind != "other"]
    sides = []
    for sign, most in ((1, NAMED_FOR), (-1, NAMED_AGAINST)):
        named = _largest([(_phrase(c), sign * c.contribution) for c in columns], most)
        if ends := _largest([(_quoted(end), sign * effect) for end, effect in effects], most - 1):
            named.append(f"its edge{'s' * (len(ends) > 1)} with {_listed(ends)}")
        sides.append(_listed(named))
    speaks_for, speaks_against = sides
    if not (speaks_for or speaks_against):
        return "Nothing sets it apart from a typical training node."
    first = f"The main evidence for this is {speaks_for}"
    second = f"against it is {speaks_against}" if speaks_against else "little speaks against it"
    if not speaks_for:
        first = "Little speaks for this beyond what holds for a typical training node"
    return f"{first}; {second}."


def _largest(weighed: list[tuple[str, float]], most: int) -> list[str]:
    least = max(LEAST, WORTH_NAMING * max((abs(weight) for _, weight in weighed), default=0))
    ranked = sorted(weighed, key=lambda item: -item[1])[:most]
    return [words for words, weight in ranked if weight >= least]


def _phrase(entry: Contribution) -> str:
    name, value = showable(shortened(entry.column, 2 * LONGEST)), entry.value
    owner = "its neighbours'" if entry.of == "neighbours" else "its"
    if entry.kind == "labels" and value == NONE_KNOWN:
        return "its lack of labelled neighbours"
    if entry.kind == "labels":
        return f"{owner} known labels ({showable(shortened(str(value)))})"
    if entry.kind == "edges":
        return f"{_quoted(entry.column.removesuffix(FAR_EDGES))} on its neighbours' edges"
    if entry.kind == "column":
        name = f"feature {name}" if name.isdecimal() else _quoted(entry.column)
    subject = f"{name} on its edges" if (entry.kind, entry.of) == ("column", "edges") else None
    own = entry.of == "node" or (entry.of, entry.kind) == ("edges", "count")
    subject = subject or f"{owner} {name}"
    if value is None:
        return subject + " (missing)" * (entry.kind == "column" and own)
    if isinstance(value, str | bool):
        return f"{subject} ({'' if own else 'such as '}{_shown(value)})"
    typical = "" if entry.typical is None else f", typically {_shown(entry.typical)}"
    usual = isinstance(entry.typical, int | float) and isclose(value, entry.typical, rel_tol=ALIKE)
    if usual and entry.of != "node":  # what tells is then in the spread, or farther out
        return subject
    return f"{subject} ({'' if own else 'mean '}{_shown(value)}{typical})"


def _edges(node: str, pairs: Sequence[tuple[str, str]]) -> str:
    named = sorted(pairs, key=lambda pair: pair[1] != node)[:NAMED_EDGES]
    own = [_quoted(far) for far, near in named if near == node]
    parts = [f"its edge{'s' * (len(own) > 1)} with {_listed(own)}"] if own else []
    parts += [f"the edge between {_quoted(b)} and {_quoted(a)}" for a, b in named if b != node]
    if len(pairs) > len(named):
        return f"{len(pairs)} edges, including {_listed(parts)}"
    return _listed(parts)


def _shown(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value.removesuffix("T00:00:00"))
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def _quoted(text: str) -> str:
    return f"'{showable(shortened(text, LONGEST))}'"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(items: Sequence[str]) -> str:
    if len(items) < 3:
        return " and ".join(items)
    return f"{', '.join(items[:-1])}, and {items[-1]}"
