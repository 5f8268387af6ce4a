"""Every listed edge as GraphML, with attributes that Gephi reads as place, colour and weight."""

import json
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, indent, tostring

from gcensor_core.answers.pictures import captions
from gcensor_core.answers.pictures.details import by_row
from gcensor_core.answers.pictures.layout import lay_out
from gcensor_core.answers.pictures.marks import OTHER, Palette, Strength, predictions
from gcensor_core.answers.pictures.markup import tag
from gcensor_core.answers.pictures.text import showable, without_backticks
from gcensor_core.answers.pictures.trimmed import with_largest_effects
from gcensor_core.answers.results import ExplanationData

LEAST_WEIGHT = 0.001  # Gephi drops an edge of weight 0
RESERVED = ("weight", "id", "label", "key")  # what Gephi or NetworkX would take for their own
ABOUT = {
    "node",
    "split",
    "model",
    "edges_total",
    "truncated",
    "threshold",
    "effect_class",
    "neighbours",
}
PREDICTIONS = ("ego_graph", "positive_view", "negative_view", "features_alone")


class _Keys:
    """Declares each attribute, with a type that holds all of its values."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, str], str] = {}
        self._types: dict[tuple[str, str], set[str]] = defaultdict(set)

    def data(self, owner: str, values: dict[str, object]) -> Iterator[Element]:
        for name, value in values.items():
            if value is not None:
                if (owner, name) not in self._ids:
                    self._ids[owner, name] = self._new_id(owner, name)
                self._types[owner, name].add(_type(value))
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                yield tag("data", text, key=self._ids[owner, name])

    def declared(self) -> Iterator[Element]:
        for (owner, name), key in self._ids.items():
            types = self._types[owner, name]
            widest = next(t for t in ("string", "double", "long", "int", "boolean") if t in types)
            yield tag("key", id=key, for_=owner, **{"attr.name": name, "attr.type": widest})

    def _new_id(self, owner: str, name: str) -> str:
        """Gephi knows its own attributes by their ids, which must differ between owners."""
        key = f"graph_{name}" if owner == "graph" else name
        free = key.isascii() and key.isidentifier() and key not in self._ids.values()
        return key if free else f"column-{len(self._ids)}"


def to_graphml(explanation: ExplanationData) -> str:
    """Where edges have rows, each listed row is an edge, with its pair's figures."""
    explanation = with_largest_effects(explanation)
    layout, strength = lay_out(explanation, None), Strength(explanation.edges)
    palette, ids, keys = Palette(explanation, explanation.nodes), _ids(list(layout.nodes)), _Keys()

    default = "directed" if any(edge.direction for edge in explanation.edges) else "undirected"
    graph = tag("graph", *keys.data("graph", _about(explanation)), edgedefault=default)

    radius = 300 + 2 * len(layout.nodes)
    for name, node in layout.nodes.items():
        place, mark = (
            radius * layout.places[name],
            OTHER if node.label is None else palette[node.label],
        )
        values: dict[str, object] = {"label": name, "class": node.label, "distance": node.distance}
        if explanation.what_if and name == explanation.node:  # Gephi shows no attribute of a graph
            values["label"] = f"{name} (what-if)"
        values |= {"label_is_input": node.label_is_input}
        values |= {"x": round(place.real, 1), "y": round(-place.imag, 1)}
        values |= {"size": 30 / (1 + node.distance)}
        values |= dict(zip("rgb", bytes.fromhex(mark.colour[1:]), strict=True))
        graph.append(tag("node", *keys.data("node", values), id=ids[name]))
    for edge in explanation.edges:
        for record in by_row(edge, RESERVED):
            ends = {end: ids[record.pop(end)] for end in ("source", "target")}
            record["weight"] = max(strength(edge), LEAST_WEIGHT)
            graph.append(tag("edge", *keys.data("edge", record), **ends))

    root = tag("graphml", *keys.declared(), graph, xmlns="http://graphml.graphdrawing.org/xmlns")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _about(explanation: ExplanationData) -> dict[str, object]:
    """The attributes of the graph as a whole."""
    about = explanation.model_dump(include=ABOUT)
    for name, prediction in zip(PREDICTIONS, predictions(explanation).values(), strict=True):
        about[f"{name}_label"] = prediction.label
        about[f"{name}_probability"] = prediction.probabilities[prediction.label]
    if edits := explanation.what_if:
        about["what_if"] = " ".join(captions.what_if(explanation))
        about |= edits.model_dump(exclude={"real"})
        if edits.real:
            about["real_label"] = edits.real.label
            about["real_probability"] = edits.real.probabilities[edits.real.label]
    if explanation.reasons:
        about["summary"] = without_backticks(explanation.reasons.summary)
    return about | {"warnings": " ".join(map(without_backticks, explanation.warnings)) or None}


def _type(value: object) -> str:
    if type(value) is int:
        return "int" if abs(value) < 2**31 else "long"
    return "double" if type(value) is float else "boolean" if type(value) is bool else "string"


def _ids(names: list[str]) -> dict[str, str]:
    """Each as it is if XML can hold it. An escaped one must not become another node's."""
    ids, taken = {}, set(names)
    for name in names:
        ids[name] = showable(name)
        while ids[name] != name and ids[name] in taken:
            ids[name] += "'"
        taken.add(ids[name])
    return ids
